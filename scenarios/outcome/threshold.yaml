# Whether the centred predictor, plus any normal errors, exceeds the cut.
_target_: knockbench.Thresholded
noise: 0.0
cut: 0.0
