"""The command line: a thin face on query/ and runtime/."""
