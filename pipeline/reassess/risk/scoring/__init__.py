"""A saved model: its card, and applying it to new records with no fitting."""
