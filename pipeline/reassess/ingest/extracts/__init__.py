"""Compares one extract of the records with the last good one."""
