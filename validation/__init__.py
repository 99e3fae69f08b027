"""Checks of the statistics against simulated truth. See docs/evidence.md."""
