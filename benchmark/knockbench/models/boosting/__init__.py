"""Component-wise boosting, and the bases that it fits."""
