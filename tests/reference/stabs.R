# How many variables R's stabs keeps in each fit. Run from this folder: Rscript stabs.R
# No bound is met exactly at these p, where its search for a root can fall just short of a whole number.
cases <- expand.grid(
  p = c(53, 307, 1999), cut = c(0.6, 0.75, 0.9), false_selections = c(1, 2.5), pairs = c(10, 50),
  assumption = c("unimodal", "none"), stringsAsFactors = FALSE
)
kept <- function(p, cut, false_selections, pairs, assumption) {
  stabs::stabsel_parameters(p, cut, PFER = false_selections, B = pairs, assumption = assumption)$q
}
cases$kept <- do.call(mapply, c(kept, cases))
jsonlite::write_json(cases, "stabs.json")
