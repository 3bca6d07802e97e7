"""A study's figures, tables and page."""
