"""A Gaussian copula with latent factors and a sparse graph."""
