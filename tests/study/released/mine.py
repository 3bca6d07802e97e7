def first(X, y, fdr, rng, count):
    if y[0] > 1.5:
        raise ValueError("oops")
    return rng.choice(X.shape[1], count, replace=False)
