# Nothing is planted. It goes with the outcome `observed`.
_target_: knockbench.Observed
