"""The risk model, its accuracy and levels, the forecast, scoring and monitoring."""
