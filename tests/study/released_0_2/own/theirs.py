import warnings

import knockbench as kb


def moody(X, y, fdr, rng, count):
    if y[0] > 0.7:
        raise ValueError("oops")
    if y[0] < -1.5:
        warnings.warn("a low start", stacklevel=1)
    drawn = rng.choice(X.shape[1], count + 2, replace=False)
    return kb.Selection(drawn[:count], rng.uniform(size=X.shape[1]), sets=[drawn[count:]])


def first_found(selected, truth):
    return truth[0] in selected
