"""The methods that make maps, and how good a map is."""
