description: The lasso at the penalty with the least cross-validated loss; no FDR control
label: Lasso + CV
_target_: knockbench.CrossValidatedLasso
folds: 5
l1_ratio: 1.0
