description: Multiple data splitting, with mirror statistics from the lasso and least squares
label: Data splitting
_target_: knockbench.DataSplitting
splits: 50
folds: 10
