description: Benjamini-Yekutieli on tests of one variable at a time
label: BY screening
_target_: knockbench.MarginalTests
correction: by
