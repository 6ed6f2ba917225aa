"""How does what counts change? `verify`, `forget` and a migration use this with no spout."""
