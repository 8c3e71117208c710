"""One file for each format of corpus. `readers.py`, above, chooses among them."""
