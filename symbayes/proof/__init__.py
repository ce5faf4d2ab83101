"""The kernel, the search for proofs, and derivations. A file that must be trusted says so in its first line."""
