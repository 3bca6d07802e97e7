"""Hidden Markov knockoffs, for genotypes and other discrete sequences."""
