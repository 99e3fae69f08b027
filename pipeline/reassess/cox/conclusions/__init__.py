"""The judgements that compare this topic's results with a threshold."""
