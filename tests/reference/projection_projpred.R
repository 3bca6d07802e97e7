# Forward search on given posterior draws: Rscript projection_projpred.R CASES.json RESULTS.json
#
# projpred takes the Gaussian and Bernoulli cases, and the survival one as Poisson counts with a row for each
# patient and interval. Version 2.3 has no ordinal or negative binomial family, so for those MASS fits every
# candidate to the reference's predictions.
suppressMessages(library(projpred))
paths <- commandArgs(trailingOnly = TRUE)

# `predict` gives the linear predictor of any rows, with a column for each draw.
reference_model <- function(data, family, predict, sigma = NULL, weights = rep(1, nrow(data))) {
  init_refmodel(
    structure(list(), class = "draws"), data, reformulate(setdiff(names(data), "y"), "y"), family, dis = sigma,
    ref_predfun = function(fit, newdata = NULL) predict(if (is.null(newdata)) data else newdata),
    extract_model_data = function(object, newdata = NULL, ...) {
      list(y = data$y, weights = weights, offset = rep(0, nrow(data)))
    }
  )
}

by_projpred <- function(case, data, linear) {
  terms <- names(data)
  options <- list(method = "forward", nclusters = 1, nclusters_pred = 1, regul = 0, verbose = FALSE, seed = 1)
  forced <- NULL
  if (case$family == "survival") {
    starts <- c(0, case$cuts)
    at_risk <- which(outer(case$y[1, ], starts, ">"), arr.ind = TRUE)
    time <- case$y[1, at_risk[, 1]]
    end <- c(case$cuts, Inf)[at_risk[, 2]]
    died <- case$y[2, at_risk[, 1]] * (time <= end)
    data <- cbind(data[at_risk[, 1], ], interval = factor(at_risk[, 2]), y = died)
    # projpred leaves offsets out of the projection, so the exposure enters as the weight of a rate.
    rate <- function(rows) linear(rows) + t(case$extras)[rows$interval, ]
    model <- reference_model(data, poisson(), rate, weights = pmin(time, end) - starts[at_risk[, 2]])
    options$search_terms <- c("interval", paste("interval +", terms))
    forced <- "interval"
  } else {
    ones <- rep(1, length(case$new_y))
    options$d_test <- list(data = as.data.frame(case$new_X), offset = 0 * ones, weights = ones, y = case$new_y)
    if (case$family == "gaussian") {
      model <- reference_model(cbind(data, y = case$y), gaussian(), linear, drop(case$extras))
    } else {
      model <- reference_model(cbind(data, y = case$y), binomial(), linear)
    }
  }
  start <- proc.time()
  found <- do.call(varsel, c(list(model, nterms_max = case$size + length(forced)), options))
  seconds <- sum((proc.time() - start)[1:2])
  order <- setdiff(unlist(strsplit(solution_terms(found), " \\+ ")), forced)
  last <- project(model, solution_terms = c(forced, order), nclusters = 1, regul = 0)
  result <- list(order = match(order, terms) - 1, coef = last$submodl[[1]]$beta[order, ], seconds = seconds)
  if (is.null(forced)) {
    result$scores <- sapply(found$summaries$sub, function(model) sum(model$lppd))
    result$suggested <- c(suggest_size(found), suggest_size(found, thres_elpd = -4))
  }
  result
}

by_mass <- function(case, data, linear) {
  eta <- linear(data)
  if (case$family == "ordinal") {
    below <- apply(case$extras, 2, function(threshold) rowMeans(plogis(t(threshold - t(eta)))))
    chances <- cbind(below, 1) - cbind(0, below)
    long <- cbind(data[c(row(chances)), ], y = factor(col(chances)), chance = c(chances))
    fit <- function(terms) {
      MASS::polr(reformulate(terms, "y"), long, weights = chance, control = list(reltol = 1e-14))
    }
  } else {
    family <- MASS::negative.binomial(median(case$extras))
    fit <- function(terms) glm(reformulate(terms, "y"), family, cbind(data, y = rowMeans(exp(eta))))
  }
  order <- character()
  for (size in seq_len(case$size)) {
    rest <- setdiff(names(data), order)
    order <- c(order, rest[which.min(sapply(rest, function(term) deviance(fit(c(order, term)))))])
  }
  list(order = match(order, names(data)) - 1, coef = coef(fit(order))[order])
}

results <- lapply(jsonlite::fromJSON(paths[1]), function(case) {
  search <- if (case$family %in% c("ordinal", "negative_binomial")) by_mass else by_projpred
  data <- as.data.frame(case$X)
  linear <- function(rows) t(case$intercept + case$coef %*% t(rows[names(data)]))
  suppressWarnings(search(case, data, linear))
})
jsonlite::write_json(results, paths[2], auto_unbox = TRUE, digits = 8)
