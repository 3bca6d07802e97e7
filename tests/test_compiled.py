"""`step` rests on a private option of numba's. If these fail after an upgrade, empty that option."""

import numba
import numpy as np
import pytest

from knockbench.compiled import WITHOUT_REFERENCE_COUNTS


def head(values):
    return values[:2][1]


def test_the_private_option_still_drops_reference_counts_and_refuses_new_arrays():
    counting = {}
    for name, options in {"plain": {}, "step": WITHOUT_REFERENCE_COUNTS}.items():
        compiled = numba.njit(**options)(head)
        assert compiled(np.arange(3.0)) == 1
        counting[name] = "@NRT_decref(" in compiled.inspect_llvm(compiled.signatures[0])
    assert counting == {"plain": True, "step": False}
    with pytest.raises(Exception, match="NRT"):
        numba.njit(**WITHOUT_REFERENCE_COUNTS)(lambda n: [n][0])(1)
