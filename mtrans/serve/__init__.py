"""A translation server with LibreTranslate's API. It needs the `serve` extra."""
