"""Measurement error, each person's verdict on change, and whether change matters."""
