"""The report's sections. Each topic lists its own in `CARDS`, `BODY` and `APPENDIX`."""
