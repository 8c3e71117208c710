"""Other toolkits, installed apart from mtrans and driven for comparison with it."""
