description: The elastic net at the penalty with the least cross-validated loss; no FDR control
label: Elastic net + CV
_target_: knockbench.CrossValidatedLasso
folds: 5
l1_ratio: 0.5
