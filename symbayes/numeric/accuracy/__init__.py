"""Which rows can be trusted, and exact values for those that cannot."""
