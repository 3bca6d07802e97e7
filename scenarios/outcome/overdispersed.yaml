# Negative binomial counts, with the variance m + excess m^2 at a mean m.
_target_: knockbench.Overdispersed
mean_count: 3.0
excess: 0.5
