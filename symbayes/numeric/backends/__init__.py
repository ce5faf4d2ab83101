"""What runs a list of operations: LLVM, NumPy, or source code."""
