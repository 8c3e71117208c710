"""The model folder: architecture, weights and tokenizer. `SavedModel` is its one loader."""
