"""What can go wrong, in one line that says what to do next."""

from wordstorm.model.ids import SegmentId


class WordstormError(Exception):
    """The root of every error that wordstorm raises on purpose."""


class UsageError(WordstormError):
    """The call itself is wrong: an option, a pattern or a query."""


class NoIndexError(WordstormError):
    """The index that was asked for does not exist."""


class BadFileError(WordstormError):
    """A file's bytes cannot be counted. The message is the reason on its receipt."""


class NotTextError(BadFileError):
    """A file is not text at all, so it is skipped and does not count as a failure."""


class PassingError(WordstormError):
    """A file cannot be read now, but the same bytes may be counted another time."""


class MustBeCutError(PassingError):
    """A file that was sent to a bolt whole is not one piece of one document. The spout cuts it."""


class StoreError(WordstormError):
    """Redis cannot be reached, or refuses to do something. The message never holds a password."""


class FullError(StoreError):
    """Redis is at its memory limit. It still reads and deletes, but runs no transaction."""


class LeaseError(WordstormError):
    """The index belongs to another spout, or Redis has lost some of this one's writes."""


class SetupError(WordstormError):
    """Java, Redis or Storm cannot be had, or will not run."""


class SegmentError(WordstormError):
    """A segment cannot be read: it has been merged away or, if it is still in use, damaged."""

    def __init__(self, segment: SegmentId) -> None:
        super().__init__(segment)
        self.segment = segment

    def __str__(self) -> str:
        return f"stored segment {self.segment} is damaged; run `wordstorm verify --repair`"
