"""One table's selection, and the effects of what was selected."""
