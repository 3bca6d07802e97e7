"""Step 3: a table and its schema -> numbers for a method. Nothing here guesses."""
