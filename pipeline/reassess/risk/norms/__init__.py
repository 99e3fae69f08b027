"""What a score alone says: local norms, cut-offs and published norms. Every rate is observed."""
