"""From selections to measures, verdicts and summaries."""
