"""What every plugin is given, and what it gives back."""

PUBLIC = {
    "Account": "results",
    "CovariateModel": "protocols",
    "Method": "protocols",
    "Selection": "results",
    "Statistic": "protocols",
}
