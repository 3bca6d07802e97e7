"""The covariates with all that is known of them, and the outcome types."""

PUBLIC = {
    "Binary": "valued",
    "Continuous": "valued",
    "Count": "valued",
    "Design": "design",
    "Multiclass": "multiclass",
    "Ordinal": "ordinal",
    "Survival": "survival",
}
