"""Which imputation rule gives the best Cox model, and how firm that is."""
