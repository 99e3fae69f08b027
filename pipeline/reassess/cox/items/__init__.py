"""Which items and domains of a scale predict, change and are scored alike."""
