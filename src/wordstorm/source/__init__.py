"""Which files are new, changed or gone, and what do they hold? Paths here are bytes."""
