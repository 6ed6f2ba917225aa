"""What are the things that every part speaks of? Ids, settings, limits, errors and files."""
