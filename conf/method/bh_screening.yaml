description: Benjamini-Hochberg on tests of one variable at a time
label: BH screening
_target_: knockbench.MarginalTests
correction: bh
