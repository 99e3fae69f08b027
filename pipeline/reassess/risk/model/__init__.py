"""One risk model for each outcome, which can be saved, applied to new records and watched."""
