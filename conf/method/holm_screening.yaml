description: Holm's family-wise rule on tests of one variable at a time
label: Holm screening
_target_: knockbench.MarginalTests
correction: holm
