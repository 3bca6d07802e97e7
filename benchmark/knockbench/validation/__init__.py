"""From findings to a saved score, and how well that predicts in rows that it has not seen."""
