# Runs the requests of r_session.py. Each line of input names a folder that holds one, and gets the answer.
# With the argument --installed, it only prints the versions that a new session would load.
local({
  # A package from a folder or from GitHub can change and keep its number, so it gets its build time too.
  version_at <- function(path, number = NULL) {
    about <- read.dcf(file.path(path, "DESCRIPTION"), c("Version", "Priority", "Repository", "Built"))[1, ]
    if (about[["Priority"]] %in% "base") return(NULL)
    if (is.null(number)) number <- about[["Version"]]
    if (!is.na(about[["Repository"]])) return(number)
    paste(number, "built", strsplit(about[["Built"]], "; ")[[1]][3])
  }
  as_lines <- function(versions) paste(names(versions), versions, sep = "\t")
  loaded <- c(R = as.character(getRversion()))

  if ("--installed" %in% commandArgs(trailingOnly = TRUE)) {
    paths <- unlist(lapply(.libPaths(), list.files, full.names = TRUE))
    paths <- paths[file.exists(file.path(paths, "Meta", "package.rds"))]
    paths <- paths[!duplicated(basename(paths))] # the first library wins
    writeLines(as_lines(c(loaded, unlist(setNames(lapply(paths, version_at), basename(paths))))))
    quit()
  }

  note_versions <- function() {
    for (name in setdiff(loadedNamespaces(), c("base", names(loaded)))) {
      version <- version_at(getNamespaceInfo(name, "path"), unname(getNamespaceVersion(name)))
      if (!is.null(version)) loaded[[name]] <<- version
    }
  }

  # The calls from the user's function down to an error, with their lines in the user's code.
  traceback_of <- function(calls) {
    heads <- vapply(calls, function(call) deparse(call[[1]], nlines = 1), "")
    from_method <- cumsum(heads == "method") > 0
    in_handler <- cumsum(heads == ".handleSimpleError") > 0 | seq_along(calls) == length(calls)
    vapply(calls[from_method & !in_handler], function(call) {
      line <- attr(call, "srcref")[1]
      attr(call, "srcref") <- NULL
      paste0(strtrim(deparse(call, nlines = 1), 80), if (!is.null(line)) paste(" at line", line))
    }, "")
  }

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
    method <- eval(parse(text = request$code, keep.source = TRUE), new.env(parent = scope))
    if (!is.function(method)) stop("the last value of the code must be a function(X, y, fdr)")
    arguments <- c(list(quote(X), quote(y), request$fdr), request$options)
    found <- do.call("method", arguments, envir = list2env(list(method = method), parent = scope))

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
    warned <- character()
    calls <- list()
    tryCatch(
      withCallingHandlers(
        suppressMessages(answer(folder)),
        warning = function(w) {
          warned <<- union(warned, gsub("\\s+", " ", conditionMessage(w)))
          tryInvokeRestart("muffleWarning")
        },
        error = function(e) calls <<- sys.calls()
      ),
      not_applicable = function(e) note("skipped", conditionMessage(e)),
      error = function(e) {
        note("failed", conditionMessage(e))
        note("traceback", traceback_of(calls))
      }
    )
    note("warnings", warned)
    note_versions()
    note("versions", as_lines(loaded))
    while (sink.number()) sink() # one that the function left open would swallow the next line
    cat("knockbench: done\n")
    flush(stdout())
  }
})
