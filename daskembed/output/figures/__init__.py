"""Maps and cluster profiles as pictures."""
