# Counts of which a few are replaced by 9999.
_target_: knockbench.MistypedCounts
mean_count: 3.0
excess: 0.0
outlier_share: 0.002
