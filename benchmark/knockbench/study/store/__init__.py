"""The store of results, and what decides whether a stored result is still current."""
