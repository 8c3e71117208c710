"""From a PyTorch model to a CTranslate2 model that has been checked against it."""
