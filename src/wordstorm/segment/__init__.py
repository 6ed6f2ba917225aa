"""How is a segment built, read and merged? Nothing here knows of Redis."""
