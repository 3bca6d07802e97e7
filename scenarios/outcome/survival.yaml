# Weibull event times, censored at random.
_target_: knockbench.Weibull
weibull_shape: 1.0
event_scale: 0.002
censoring_scale: 0.004
