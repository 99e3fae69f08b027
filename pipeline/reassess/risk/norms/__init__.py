"""Percentiles, rates, levels and cut-offs that rest on the score alone."""
