description: "Rival: the sum of single effects, cut by its inclusion probabilities (R package susieR)"
label: SuSiE
_target_: knockbench.RFunction
title: the inclusion probabilities of SuSiE, from the R package susieR
citation: Wang, Sarkar, Carbonetto and Stephens (2020), Journal of the Royal Statistical Society B
packages: [susieR]
# Select while the mean chance of being null is within the target.
code: |
  function(X, y, fdr, ...) {
    inclusion <- susie(X, y, ...)$pip
    ranked <- order(inclusion, decreasing = TRUE)
    expected_fdp <- cumsum(1 - inclusion[ranked]) / seq_along(ranked)
    list(selected = ranked[expected_fdp <= fdr], scores = inclusion)
  }
options: {}
