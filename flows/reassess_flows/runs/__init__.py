"""One run of a study, from its request to its folder, with or without Prefect."""
