"""How is an index of several partitions verified? One at a time, and then against each other."""

from collections.abc import Sequence

from wordstorm.admin.verify.findings import Findings, Verdict
from wordstorm.admin.verify.run import verify
from wordstorm.model.progress import Progress, quietly
from wordstorm.source.paths import display
from wordstorm.store.reads import Reader

_STEPS = 1000


def verify_all(parts: Sequence[Reader], *, repair: bool, progress: Progress = quietly) -> Verdict:
    findings = Findings()
    for number, part in enumerate(parts):

        def share(done: int, total: int, before: int = number * _STEPS) -> None:
            progress(before + _STEPS * done // max(total, 1), _STEPS * len(parts))

        verdict = verify(part.client, part.keys, repair=repair, progress=share)
        findings.take_in(verdict, f"partition {number}: " if parts[1:] else "")
    if parts[1:]:
        _check_moves(parts, findings)
    return findings.verdict


def _check_moves(parts: Sequence[Reader], findings: Findings) -> None:
    """A file that has left gives way to one with the same bytes, in whichever partition."""
    records = [(number, it) for number, part in enumerate(parts) for it in part.files()]
    counted = {it.content.digest: (number, it) for number, it in records if it.state == "counted"}
    for number, record in records:
        other, twin = counted.get(record.content.digest, (number, record))
        if record.state in {"left", "gone"} and record.has_counts and other != number:
            findings.behind(
                f"'{display(record.name)}' is now '{display(twin.name)}', and still counts as both"
            )
