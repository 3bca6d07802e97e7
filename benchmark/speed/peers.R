# Prints the processor seconds of a task in R's packages: Rscript peers.R TASK FAMILY ROWS FILE
# FILE holds doubles, column by column: the outcome, then the covariates.
suppressMessages({library(glmnet); library(knockoff); library(mboost); library(splines)})
arguments <- commandArgs(trailingOnly = TRUE)
family <- arguments[2]
table <- matrix(readBin(arguments[4], "double", file.size(arguments[4]) / 8), as.integer(arguments[3]))
X <- table[, -1]
y <- table[, 1]

lasso <- function(Z) as.numeric(coef(cv.glmnet(Z, y, family = family, nfolds = 5), s = "lambda.min"))[-1]

screened <- function(Z) {
  fits <- apply(Z, 2, function(x) sum(qr.fitted(qr(bs(x, df = 10, intercept = TRUE)), y - mean(y))^2))
  head(order(fits, decreasing = TRUE), nrow(Z))
}

boosting <- function(Z) {
  fit <- gamboost(y ~ ., data = data.frame(Z, y = y), control = boost_control(mstop = 100))
  stop <- mstop(cvrisk(fit, folds = cv(model.weights(fit), "kfold", B = 5), papply = lapply))
  if (stop > 0) as.numeric(varimp(fit[stop])) else numeric(ncol(Z))
}

knockoffs <- function(X) create.second_order(X, method = "equi", shrink = ncol(X) >= nrow(X))

# The three methods of Figure 1. One draw of the cheapest knockoffs serves both knockoff methods.
pipeline <- function(X) {
  p <- ncol(X)
  select <- function(importance) {
    w <- importance[1:p] - importance[-(1:p)]
    which(w >= knockoff.threshold(w, fdr = 0.2, offset = 0))
  }
  Z <- cbind(X, knockoffs(X))
  kept <- screened(Z)
  list(select(replace(numeric(2 * p), kept, boosting(Z[, kept]))), select(abs(lasso(Z))), which(lasso(X) != 0))
}

# A quick task is repeated, because its first calls also load code and grow the heap.
seconds <- c()
while (length(seconds) < 4 && sum(seconds) < 3) {
  set.seed(1)
  seconds <- c(seconds, sum(system.time(suppressWarnings(get(arguments[1])(X)))[1:2]))
}
cat(min(seconds), "\n")
