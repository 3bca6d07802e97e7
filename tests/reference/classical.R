# Writes classical.json: a small table, and R's p-values for it. Run from this folder.
library(survival)
set.seed(1)
n <- 120
d <- data.frame(a = round(rnorm(n), 2), x3 = sample(0:2, n, TRUE), x4 = rbinom(n, 1, 0.4))
d$x1 <- round(rnorm(n) + d$a, 2)
d$x2 <- round(exp(rnorm(n) / 2), 2)
eta <- 0.4 * d$x1 + 0.5 * (d$x3 == 1) + 0.5 * d$a
d$continuous <- round(eta + rnorm(n), 2)
d$binary <- rbinom(n, 1, plogis(eta))
d$count <- rbinom(n, 6, plogis(eta - 1)) # underdispersed, so that the fit is quasi-Poisson
d$time <- ceiling(10 * rexp(n, exp(eta)))
d$event <- rbinom(n, 1, 0.7)

terms <- c("x1", "x2", "factor(x3)", "x4")
curve <- "poly(a, 3)" # what 120 rows afford an adjuster
fit <- function(kind, right, ...) {
  if (kind == "survival") return(coxph(reformulate(right, "Surv(time, event)"), d, ties = "breslow", ...))
  family <- list(continuous = gaussian, binary = binomial, count = quasipoisson)[[kind]]
  glm(reformulate(right, kind), family, d, epsilon = 1e-13)
}
marginal <- function(term, kind, given) {
  df <- 1 + (term == "factor(x3)")
  if (kind == "survival") {
    start <- c(if (given != "1") coef(fit(kind, given)), rep(0, df))
    return(pchisq(fit(kind, c(given, term), init = start, iter.max = 0)$score, df, lower.tail = FALSE))
  }
  test <- if (kind == "binary") "Rao" else "F"
  tail(unlist(anova(fit(kind, given), fit(kind, c(given, term)), test = test)[2, ]), 1)
}
wald <- function(term, kind) {
  model <- fit(kind, c(curve, terms))
  own <- startsWith(names(coef(model)), term)
  chi2 <- drop(coef(model)[own] %*% solve(vcov(model)[own, own], coef(model)[own]))
  pf(chi2 / sum(own), sum(own), if (kind %in% c("binary", "survival")) Inf else model$df.residual, lower.tail = FALSE)
}
over <- function(kinds, test, ...) {
  sapply(kinds, function(kind) unname(sapply(terms, test, kind, ...)), simplify = FALSE)
}
kinds <- c("continuous", "binary", "survival")
p <- round(runif(40)^4, 5)
jsonlite::write_json(list(
  table = as.list(d), alone = over(kinds, marginal, "1"), adjusted = over(kinds, marginal, curve),
  regression = over(c(kinds, "count"), wald), p = p, bh = p.adjust(p, "BH"), by = p.adjust(p, "BY"),
  holm = p.adjust(p, "holm")
), "classical.json", digits = 10)
