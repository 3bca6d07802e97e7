# Writes concordance.json: tied times and scores, with delayed entry, strata and subjects, and R's concordance
# with its standard error. Run from this folder.
library(survival)
set.seed(5)
n <- 80
d <- data.frame(score = round(rnorm(n), 1), stratum = sample(0:2, n, TRUE), subject = rep(0:39, 2))
d$entry <- sample(0:4, n, TRUE)
d$time <- d$entry + ceiling(8 * rexp(n, exp(d$score)))
d$event <- rbinom(n, 1, 0.7)
summarised <- function(fit) c(fit$concordance, sqrt(fit$var))
results <- list(
  plain = summarised(concordance(Surv(time, event) ~ score, d, reverse = TRUE)),
  entry = summarised(concordance(Surv(entry, time, event) ~ score, d, reverse = TRUE)),
  strata = summarised(concordance(Surv(time, event) ~ score + strata(stratum), d, reverse = TRUE)),
  subject = summarised(concordance(Surv(time, event) ~ score, d, cluster = subject, reverse = TRUE))
)
jsonlite::write_json(list(data = as.list(d), results = lapply(results, unname)), "concordance.json", digits = 12)
