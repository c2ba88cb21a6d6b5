"""Finding the records of a store that are nearest to a query, or that hold it."""
