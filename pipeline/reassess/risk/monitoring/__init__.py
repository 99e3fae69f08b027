"""Judges a saved model on follow-up that it was not fitted to, and recalibrates it."""
