"""The trusted kernel, the search that drives it, and derivations as data."""
