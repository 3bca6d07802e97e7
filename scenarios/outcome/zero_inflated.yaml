# Counts of which some are 0 whatever the predictor.
_target_: knockbench.ZeroInflated
mean_count: 3.0
excess: 0.0
zero_share: 0.4
