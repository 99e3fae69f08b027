"""Incremental validity: what each scale and circumstance adds to the terms before it."""
