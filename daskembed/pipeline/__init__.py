"""Commands change a store's recipe, and one runner brings its results up to that."""
