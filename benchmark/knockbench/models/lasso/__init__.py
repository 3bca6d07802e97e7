"""The lasso and the elastic net, for every outcome type."""
