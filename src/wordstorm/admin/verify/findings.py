"""What has one run of `verify` found so far?"""

from dataclasses import dataclass, field

from wordstorm.model.files import FileRecord
from wordstorm.model.ids import SegmentId

_LISTED = 1000


@dataclass
class Verdict:
    ok: bool = True
    differences: list[str] = field(default_factory=list)  # the first thousand
    more_differences: int = 0
    files_checked: int = 0  # the rest were recounted from their stored text alone
    files_behind: int = 0  # those that only the topology can bring up to date


@dataclass
class Findings:
    """The verdict, and what a repair needs to know."""

    verdict: Verdict = field(default_factory=Verdict)
    is_damaged: bool = False  # something in Redis is wrong, and not just behind the folder
    unsound: set[SegmentId] = field(default_factory=set)
    to_read: list[FileRecord] = field(default_factory=list)
    to_split: list[FileRecord] = field(default_factory=list)  # whatever their digests say

    def damage(self, what: str) -> None:
        self.is_damaged = True
        self._add(what)

    def behind(self, what: str) -> None:
        self.verdict.files_behind += 1
        self._add(what)

    def take_in(self, other: Verdict, prefix: str) -> None:
        for what in other.differences:
            self._add(prefix + what)
        self.verdict.more_differences += other.more_differences
        self.verdict.files_checked += other.files_checked
        self.verdict.files_behind += other.files_behind

    def _add(self, what: str) -> None:
        self.verdict.ok = False
        if len(self.verdict.differences) < _LISTED:
            self.verdict.differences.append(what)
        else:
            self.verdict.more_differences += 1
