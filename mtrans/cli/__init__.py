"""Arguments and printing. Each command is a thin call of a workflow."""
