"""The tables and questions of the topic `instrument`."""
