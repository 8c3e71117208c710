"""Pages and pictures. They are built as trees of elements, so that users' text stays text."""
