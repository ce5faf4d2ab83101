"""Reports: one document model, its figures and its output formats."""
