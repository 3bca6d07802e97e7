description: The lasso at a penalty set by permuting the outcome; no FDR control
label: Permutation lasso
_target_: knockbench.PermutationLasso
permutations: 100
