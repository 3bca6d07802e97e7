# Times R's packages: Rscript peers.R FAMILY ROWS FILE TASK=LIMIT ...
# FILE holds doubles, column by column: the outcome (or time), the event indicator, then the covariates.
# It prints "TASK SECONDS" for each run, and "TASK stopped" if the limit in seconds cut one short.
suppressMessages({library(glmnet); library(splines); library(survival)})
arguments <- commandArgs(trailingOnly = TRUE)
family <- arguments[1]
table <- matrix(readBin(arguments[3], "double", file.size(arguments[3]) / 8), as.integer(arguments[2]))
X <- table[, -(1:2)]
y <- switch(family, cox = Surv(table[, 1], table[, 2]), binomial = factor(table[, 1]), table[, 1])
u <- if (family == "cox") residuals(coxph(y ~ 1, ties = "breslow")) else table[, 1] - mean(table[, 1])

marginal <- function(Z) {
  control <- coxph.control(iter.max = 0)
  score <- function(j) coxph.fit(Z[, j, drop = FALSE], y, NULL, NULL, 0, control, NULL, "breslow", NULL, FALSE)$score
  p.adjust(pchisq(vapply(seq_len(ncol(Z)), score, 0), 1, lower.tail = FALSE), "BH")
}

regression <- function(Z) {
  fit <- switch(family, gaussian = lm(y ~ Z), cox = coxph(y ~ Z, ties = "breslow"), glm(y ~ Z, family = family))
  tests <- coef(summary(fit))
  p.adjust(tests[, ncol(tests)], "BH")
}

lasso <- function(Z, alpha = 1) {
  fit <- cv.glmnet(Z, y, family = family, alpha = alpha, nfolds = 5, cox.ties = "breslow")
  as.numeric(tail(coef(fit, s = "lambda.min")[, 1], ncol(Z)))
}

elastic_net <- function(Z) lasso(Z, 0.5)

permutation <- function(Z) {
  spread <- sqrt(colMeans(Z^2) - colMeans(Z)^2)
  penalty <- median(apply(abs(crossprod(Z, replicate(100, sample(u)))) / spread, 2, max)) / nrow(Z)
  glmnet(Z, y, family = family, lambda = penalty, cox.ties = "breslow")
}

screening <- function(Z) apply(Z, 2, function(x) sum(qr.fitted(qr(bs(x, df = 10, intercept = TRUE)), u)^2))
screened <- function(Z) if (ncol(Z) > nrow(Z)) head(order(screening(Z), decreasing = TRUE), nrow(Z)) else seq_len(ncol(Z))

boosting <- function(Z) {
  frame <- data.frame(Z)
  frame$y <- y
  loss <- switch(family, gaussian = Gaussian(), binomial = Binomial(), poisson = Poisson(), cox = CoxPH())
  fit <- gamboost(y ~ ., data = frame, family = loss, control = boost_control(mstop = 100))
  stop <- mstop(cvrisk(fit, folds = cv(model.weights(fit), "kfold", B = 5), papply = lapply))
  if (stop > 0) as.numeric(varimp(fit[stop])) else numeric(ncol(Z))
}

screened_boosting <- function(Z) boosting(Z[, screened(Z)])

forest <- function(Z) {
  Z <- Z[, seq_len(min(dim(Z)))]
  colnames(Z) <- seq_len(ncol(Z))
  ranger::ranger(x = Z, y = u, num.trees = 200, mtry = round(0.33 * ncol(Z)), min.bucket = 5, min.node.size = 10,
                 replace = FALSE, importance = "impurity", write.forest = FALSE, oob.error = FALSE,
                 num.threads = 1, verbose = FALSE)
}

knockoffs <- function(X) knockoff::create.second_order(X, method = "equi", shrink = ncol(X) >= nrow(X))

fixed_x <- function(X) {
  knockoff::knockoff.filter(X, y, function(X) knockoff::create.fixed(X, "equi"), knockoff::stat.glmnet_lambdasmax)
}

# The three methods of Figure 1. One draw of the cheapest knockoffs serves both knockoff methods.
pipeline <- function(X) {
  p <- ncol(X)
  select <- function(importance) {
    w <- importance[1:p] - importance[-(1:p)]
    which(w >= knockoff::knockoff.threshold(w, fdr = 0.2, offset = 0))
  }
  Z <- cbind(X, knockoffs(X))
  kept <- screened(Z)
  list(select(replace(numeric(2 * p), kept, boosting(Z[, kept]))), select(abs(lasso(Z))), which(lasso(X) != 0))
}

# A quick task is repeated, because its first calls also load code and grow the heap.
repeated <- function(task) {
  seconds <- c()
  while ((length(seconds) < 4 && sum(seconds) < 3) || (length(seconds) < 10 && sum(seconds) < 0.5)) {
    set.seed(1)
    start <- Sys.time()
    suppressWarnings(get(task)(X))
    seconds <- c(seconds, as.numeric(Sys.time() - start, units = "secs"))
    cat(task, min(seconds), "\n")
  }
  TRUE
}

for (words in strsplit(arguments[-(1:3)], "=")) {
  if (grepl("boosting|pipeline", words[1])) suppressMessages(library(mboost))
  job <- parallel::mcparallel(repeated(words[1]))
  answer <- parallel::mccollect(job, wait = FALSE, timeout = min(as.numeric(words[2]), 1e6))
  if (is.null(answer)) {
    tools::pskill(job$pid, tools::SIGKILL)
    suppressWarnings(parallel::mccollect(job))
    cat(words[1], "stopped\n")
  } else if (inherits(answer[[1]], "try-error")) message(words[1], ": ", answer[[1]])
}
