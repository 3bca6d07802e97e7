"""Knockoffs from a neural network. Only `network` needs the extra `deep`."""
