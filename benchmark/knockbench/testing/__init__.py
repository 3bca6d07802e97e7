"""From scores, p-values, e-values or posteriors to a selection."""
