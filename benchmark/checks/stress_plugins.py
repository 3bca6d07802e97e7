"""The methods that stress_search.py searches, apart from the packaged ones."""

import numpy as np

import knockbench as kb

TRUE = 5  # the toys' space has its signals in the first so many columns


def all_or_nothing(X, y, fdr, rng, adjust=None, strata=None):
    """One column, which is false with the chance `fdr`. So its FDR is exactly its target."""
    return [TRUE if rng.random() < fdr else 0]


def some_of_five(X, y, fdr, rng, adjust=None, strata=None):
    """Five columns, each false with the chance `fdr`. So its FDR is exactly its target."""
    return np.arange(TRUE) + TRUE * (rng.random(TRUE) < fdr)


class Released(kb.Method):
    """The default method of knockbench 0.2.0, from a copy of that release named `released`."""

    takes = frozenset({"categorical", "adjust", "strata"})

    def prepare(self, design, fdr, rng):
        import released
        from released.methods.interface import prepare

        own = released.Design(design.X, design.categorical, adjust=design.adjust, strata=design.strata)
        select = prepare(released.ConsensusMethod(), own, fdr, rng)

        def selector(y, fdr, rng):
            found = select(getattr(released, y.kind.capitalize())(*y.parts), fdr, rng)
            return kb.Selection(found.selected, sets=found.sets)

        return selector
