"""How those who started a programme fared, whether or not they stayed."""
