import numpy as np

from knockbench.validation.patients import CERTAIN, Patients


def test_rows_in_which_every_marker_is_absent_are_not_taken_for_repeated_patients(rng):
    first, second = rng.random((2, 400, 6))
    first[:20], second[100:300] = 0, 0
    patients = Patients.of(first, None, None)
    assert not patients.repeated(second, None, CERTAIN).any()
    second[-30:] = first[100:130]
    assert np.flatnonzero(patients.repeated(second, None, CERTAIN)).tolist() == list(range(370, 400))
