# The predictor plus normal errors that widen with it.
_target_: knockbench.Heteroscedastic
noise: 1.0
widening: 0.5
