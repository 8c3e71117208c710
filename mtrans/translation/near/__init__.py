"""Near matches: a memory's wording, carried over to a sentence much like one that it holds."""
