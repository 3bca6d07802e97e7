# The covariates' real outcome. It goes with the signal `observed`.
_target_: knockbench.Observed
