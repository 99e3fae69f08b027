"""Several agencies together, from the shareable part of their runs."""
