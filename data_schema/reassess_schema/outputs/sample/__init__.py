"""Who is in the sample, how many reoffend, and how offices and programmes compare."""
