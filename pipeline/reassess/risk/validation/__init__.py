"""How accurate the risk model is on people it has not seen, overall and by group."""
