# Writes clinical.json: a small pooled study, and R's fits to it. Run from this folder.
library(survival)
set.seed(2)
n <- 150
subject <- sample(50, n, TRUE)
d <- data.frame(subject, strata = subject %% 3, x1 = round(rnorm(n), 2), x2 = round(rnorm(50), 2)[subject])
d$x3 <- rbinom(n, 1, 0.5)
eta <- 0.6 * d$x1 - 0.4 * d$x2 + 0.5 * d$strata + rnorm(50, sd = 0.7)[subject]
d$entry <- sample(0:8, n, TRUE)
d$time <- d$entry + ceiling(10 * rexp(n, exp(eta))) # whole numbers, so times tie with entries too
d$event <- rbinom(n, 1, 0.75)
d$grade <- findInterval(eta + rlogis(n), c(-1, 0.5, 2))
d$class <- max.col(cbind(0, eta, d$x3 - d$x1) - log(matrix(rexp(3 * n), n)))

terms <- c("x1", "x2", "x3")
cox <- function(left, extra = NULL) {
  formula <- reformulate(c(terms, extra), left)
  fit <- coxph(formula, d, ties = "breslow", cluster = subject, eps = 1e-11)
  list(coef = unname(coef(fit)), loss = -fit$loglik[2], covariance = fit$naive.var, robust = fit$var)
}
late <- "Surv(entry, time, event)"
alone <- function(term) coxph(reformulate(c(term, "strata(strata)"), late), d, ties = "breslow", cluster = subject)
ordinal <- MASS::polr(reformulate(terms, "factor(grade)"), d, Hess = TRUE, control = list(reltol = 1e-14))
classes <- nnet::multinom(reformulate(terms, "factor(class)"), d, reltol = 1e-14, trace = FALSE)
jsonlite::write_json(list(
  table = as.list(d),
  strata = cox("Surv(time, event)", "strata(strata)"), entry = cox(late), both = cox(late, "strata(strata)"),
  score = sapply(terms, function(term) alone(term)$score), robust_score = sapply(terms, function(term) alone(term)$rscore),
  ordinal = list(
    coef = unname(coef(ordinal)), loss = ordinal$deviance / 2, covariance = vcov(ordinal)[terms, terms],
    thresholds = unname(ordinal$zeta)
  ),
  classes = list(coef = coef(classes), loss = classes$deviance / 2)
), "clinical.json", digits = 10, auto_unbox = TRUE)
