"""The Python entry points."""

PUBLIC = {
    "KnockoffSelector": "selector",
    "replay": "studies",
    "run_study": "studies",
    "select": "selection",
    "stress": "stress",
    "validate": "validation",
}
