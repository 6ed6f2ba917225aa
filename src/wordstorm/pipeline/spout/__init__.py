"""What does the spout do? Start at loop.py."""
