"""Step 2: a table and what the user has stated -> a schema. Every guess about a column is made here."""
