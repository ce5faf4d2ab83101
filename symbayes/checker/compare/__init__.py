"""Whether an answer equals its key. by_kind.py is the way in, and comparison.py holds what comes out."""
