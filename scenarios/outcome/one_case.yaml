# One case in each stratum, by a conditional logistic model.
_target_: knockbench.OneCase
