"""How does the folder get into Redis? Three steps: intake, split and count, with no Storm."""
