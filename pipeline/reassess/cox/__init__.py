"""Cox models: the imputation rules compared, the advised score, combined models and items."""
