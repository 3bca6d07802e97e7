description: The lasso at a penalty set by a bootstrap estimate of its FDR; follows an outline, not the paper's text
label: Bootstrap lasso
_target_: knockbench.BootstrapLasso
draws: 50
