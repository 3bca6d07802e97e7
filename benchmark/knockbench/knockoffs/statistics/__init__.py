"""Importances of originals and knockoffs alike."""
