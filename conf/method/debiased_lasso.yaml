description: "Rival: the debiased lasso with BH (package hidimstat)"
label: Debiased lasso + BH
_target_: knockbench.DebiasedLasso
options: {}
