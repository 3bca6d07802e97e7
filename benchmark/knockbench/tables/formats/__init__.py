"""Step 1: bytes -> a typed table, with the codes, labels and keys that its file declares."""
