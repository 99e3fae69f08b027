"""What one scale says by itself. No person's risk or level comes from these."""
