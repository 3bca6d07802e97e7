"""A Bayesian sparse model of the outcome: a few effects of any shape, their products, and a background."""
