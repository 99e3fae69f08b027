"""What earlier releases stored, brought to today's shape as it is read."""
