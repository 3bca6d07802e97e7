"""The tables, plots and wording of a validation."""
