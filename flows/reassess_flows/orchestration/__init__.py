"""All that knows Prefect: the flows, their servers and their deployments."""
