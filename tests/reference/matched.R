# Writes matched.json: a matched study with sets of 1 to 60 rows, and R's fits to it. Run from this folder.
library(survival)
set.seed(3)
set <- sample(rep(1:43, c(rep(2, 25), rep(3, 6), rep(5, 6), 1, 1, 8, 8, 14, 60)))
n <- length(set)
d <- data.frame(set, x1 = round(rnorm(n) + rnorm(43)[set], 2), x2 = round(rexp(n), 2), x3 = rbinom(n, 1, 0.4))
eta <- 0.8 * d$x1 - 0.5 * d$x2 + rnorm(43)[set]
d$binary <- rbinom(n, 1, plogis(eta + 0.5))
d$continuous <- round(eta + rnorm(n), 2)
d$count <- rpois(n, exp(eta / 2))
d$time <- ceiling(20 * rexp(n, exp(eta)))
d$event <- rbinom(n, 1, 0.8)
d$grade <- findInterval(eta + rlogis(n), c(-1.5, 0, 1))

terms <- c("x1", "x2", "x3")
summarised <- function(fit, loss, scale = 1) {
  list(coef = unname(coef(fit)[terms]), covariance = unname(vcov(fit)[terms, terms]) / scale, loss = loss)
}
conditional <- function(terms, data = d) clogit(reformulate(c(terms, "strata(set)"), "binary"), data, eps = 1e-11)
binary <- conditional(terms)
cox <- coxph(reformulate(c(terms, "strata(set)"), "Surv(time, event)"), d, ties = "breslow", eps = 1e-11)
linear <- lm(reformulate(c(terms, "factor(set)"), "continuous"), d)
counted <- subset(d, ave(count, set) > 0)
poisson <- glm(reformulate(c(terms, "factor(set)"), "count"), poisson, counted, epsilon = 1e-13)
# An ordinal outcome: a copy of each set for each of its three thresholds.
copies <- do.call(rbind, lapply(1:3, function(k) transform(d, binary = 1 * (grade >= k), set = set + 100 * k)))
ordinal <- conditional(terms, copies)
jsonlite::write_json(list(
  table = as.list(d),
  binary = summarised(binary, -binary$loglik[2]),
  survival = summarised(cox, -cox$loglik[2]),
  continuous = summarised(linear, deviance(linear) / 2, sigma(linear)^2),
  count = summarised(poisson, -sum(counted$count * log(fitted(poisson) / ave(counted$count, counted$set, FUN = sum)))),
  ordinal = summarised(ordinal, -ordinal$loglik[2]),
  binary_scores = unname(sapply(terms, function(term) conditional(term)$score)),
  linear_p_values = unname(coef(summary(linear))[terms, 4])
), "matched.json", digits = 10, auto_unbox = TRUE)
