# Logistic, on the centred predictor.
_target_: knockbench.Bernoulli
intercept: 0.0
