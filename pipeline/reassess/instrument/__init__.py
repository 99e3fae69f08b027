"""Whether the agency's own instrument holds here. Every rate is observed."""
