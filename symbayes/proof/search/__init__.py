"""The search for proofs. None of it is trusted: it can only call the kernel's rules."""
