"""How does the folder get into Redis? The spout's and the bolts' steps, with no Storm."""
