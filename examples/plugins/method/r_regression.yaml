description: Benjamini-Hochberg on a regression that R fits
label: Regression in R
_target_: knockbench.RFunction
code: |
  function(X, y, fdr) {
    if (nrow(X) <= ncol(X) + 1) not_applicable("needs more rows than columns")
    fit <- summary(lm(y ~ X))
    estimable <- which(!fit$aliased[-1])
    estimable[p.adjust(fit$coefficients[-1, 4], "BH") <= fdr]
  }
