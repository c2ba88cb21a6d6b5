"""Each option once, with its default and its help. Importing these loads nothing heavy."""
