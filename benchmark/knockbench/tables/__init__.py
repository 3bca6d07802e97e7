"""A user's files or arrays -> a `Dataset`, in three steps.

`formats/` turns bytes into a typed table, with all that the file declares. `propose/` makes every guess, and
records it in a `Schema`. `apply/` follows a schema, and guesses nothing. The entry points are `dataset` for
files, `arguments` for Python, and `new_rows` for a further table under a saved schema.
"""
