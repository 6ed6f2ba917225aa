"""Live, exact word counts and an inverted index of a folder.

import wordstorm
for row in wordstorm.open("books").top(10):
    print(row.word, row.count)
"""

from typing import TYPE_CHECKING

from wordstorm.model.errors import WordstormError

if TYPE_CHECKING:
    from wordstorm.query.index import Index

__all__ = ["WordstormError", "open"]


def open(index: str | None = None, *, redis: str | None = None) -> "Index":
    """Open an index for questions. The defaults are those of the command line."""
    import logging
    import os

    from wordstorm.query.index import Index
    from wordstorm.runtime.connect import connect

    client = connect(redis, logging.getLogger(__name__).info)
    return Index(client, index or os.environ.get("WORDSTORM_INDEX"))
