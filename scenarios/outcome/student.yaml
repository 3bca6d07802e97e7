# The predictor plus t errors, whose standard deviation is noise.
_target_: knockbench.Student
noise: 1.0
noise_df: 3.0
