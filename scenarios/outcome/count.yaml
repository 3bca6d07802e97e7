# Poisson, on the centred predictor.
_target_: knockbench.Poisson
intercept: 1.0
