"""The search for a point where an answer differs from its key. It works on the kernel's terms, with Arb."""
