"""What is in Redis, and how does it change? No other package speaks Redis."""
