# Runs the requests of r_session.py. Each line of input names a folder that holds one, and gets the answer.
local({
  not_applicable <- function(reason) stop(errorCondition(reason, class = "not_applicable"))

  answer <- function(folder) {
    request <- eval(parse(file.path(folder, "request.R")))
    for (package in request$packages) {
      if (!suppressPackageStartupMessages(require(package, character.only = TRUE, quietly = TRUE))) {
        not_applicable(sprintf(
          "needs the R package %s: conda install -c conda-forge r-%s, or install.packages(\"%s\") in R",
          package, tolower(package), package
        ))
      }
    }
    if (is.null(request$code)) return()

    read <- function(name) {
      path <- file.path(folder, paste0(name, ".in"))
      matrix(readBin(path, "double", file.size(path) / 8), nrow = request$n)
    }
    scope <- list2env(list(X = read("X"), y = drop(read("y"))), parent = globalenv())
    scope$not_applicable <- not_applicable
    set.seed(request$seed)
    method <- eval(parse(text = request$code), new.env(parent = scope))
    if (!is.function(method)) stop("the last value of the code must be a function(X, y, fdr)")
    found <- do.call(method, c(list(quote(X), quote(y), request$fdr), request$options), envir = scope)

    if (!is.list(found)) found <- list(selected = found)
    if (!"selected" %in% names(found)) stop("the returned list must have an element `selected`")
    selected <- found[["selected"]]
    if (is.logical(selected) && length(selected)) {
      if (length(selected) != ncol(scope$X) || anyNA(selected)) {
        stop("a mask must be TRUE or FALSE for each column")
      }
      selected <- which(selected)
    }
    if (length(selected) && !is.numeric(selected)) stop("the function must return positions or a mask")
    writeBin(as.double(selected), file.path(folder, "selected.out"))
    if (!is.null(found[["scores"]])) writeBin(as.double(found[["scores"]]), file.path(folder, "scores.out"))
  }

  input <- file("stdin", "r")
  while (length(folder <- readLines(input, n = 1))) {
    note <- function(name, text) writeLines(text, file.path(folder, name), useBytes = TRUE)
    tryCatch(
      suppressMessages(suppressWarnings(answer(folder))),
      not_applicable = function(e) note("skipped", conditionMessage(e)),
      error = function(e) note("failed", paste("in R:", conditionMessage(e)))
    )
    while (sink.number()) sink() # one that the function left open would swallow the next line
    cat("knockbench: done\n")
    flush(stdout())
  }
})
