"""The fragment, the grammar of its inlines, sentences and layout. It knows no file or model."""
