# Mean 0, with the centred predictor as the log variance.
_target_: knockbench.Spread
