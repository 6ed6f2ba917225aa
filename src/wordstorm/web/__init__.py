"""The live page and its JSON API: a read-only face on query/."""
