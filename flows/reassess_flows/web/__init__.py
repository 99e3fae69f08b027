"""The front page of `reassess serve`: pages made on the server, with no script."""
