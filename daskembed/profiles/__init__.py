"""Expression profiles: preparing them, and the points that stand for them."""
