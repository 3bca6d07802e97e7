# The predictor plus normal errors.
_target_: knockbench.Gaussian
noise: 1.0
