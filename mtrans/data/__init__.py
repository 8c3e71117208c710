"""Files to pairs to id arrays to batches."""
