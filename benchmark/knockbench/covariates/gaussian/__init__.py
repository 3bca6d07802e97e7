"""Gaussian models of X."""
