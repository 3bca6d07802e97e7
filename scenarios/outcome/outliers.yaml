# The predictor plus normal errors, of which a few are gross.
_target_: knockbench.Outliers
noise: 1.0
outlier_share: 0.01
outlier_size: 20.0
