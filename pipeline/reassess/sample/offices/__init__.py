"""How offices differ, once their caseloads are allowed for."""
