description: "Rival: the sum of single effects, cut by its inclusion probabilities (R package susieR)"
label: SuSiE
_target_: knockbench.RFunction
title: the inclusion probabilities of SuSiE, from the R package susieR
citation: Wang, Sarkar, Carbonetto and Stephens (2020), Journal of the Royal Statistical Society B
packages: [susieR]
# susie_auto is its authors' rule for the number of effects: double it until one is left unused. It stops at
# 128 here, or once it reaches the number of columns. The option L fixes the number instead. Variables are
# selected while their mean chance of being null is within the target.
code: |
  function(X, y, fdr, L = NULL, L_max = min(64, ncol(X) - 1), ...) {
    fit <- if (is.null(L)) susie_auto(X, y, L_max = L_max, ...) else susie(X, y, L = L, ...)
    inclusion <- fit$pip
    ranked <- order(inclusion, decreasing = TRUE)
    expected_fdp <- cumsum(1 - inclusion[ranked]) / seq_along(ranked)
    list(selected = ranked[expected_fdp <= fdr], scores = inclusion)
  }
options: {}
