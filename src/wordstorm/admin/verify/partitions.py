"""How is an index of several partitions verified? One at a time, and then against each other."""

from collections.abc import Sequence

from wordstorm.admin.verify.findings import Findings, Verdict
from wordstorm.admin.verify.run import verify
from wordstorm.identity.heirs import find_heirs
from wordstorm.model.progress import Progress, quietly
from wordstorm.source.paths import display
from wordstorm.store import indexes
from wordstorm.store.reads import Reader

_STEPS = 1000


def verify_all(parts: Sequence[Reader], *, repair: bool, progress: Progress = quietly) -> Verdict:
    findings = Findings()
    for number, part in enumerate(parts):

        def share(done: int, total: int, before: int = number * _STEPS) -> None:
            progress(before + _STEPS * done // max(total, 1), _STEPS * len(parts))

        verdict = verify(part.client, part.keys, repair=repair, progress=share)
        findings.take_in(verdict, f"partition {number}: " if parts[1:] else "")
    if not indexes.require(parts[0].client, parts[0].keys).settings.done_dir:
        _check_moves(parts, findings)
    return findings.verdict


def _check_moves(parts: Sequence[Reader], findings: Findings) -> None:
    """A file that has left must not count beside its heir, in whichever partition."""
    records = {it.version.id: it for part in parts for it in part.files() if it.has_counts}
    for id, heir in find_heirs([it.version for it in records.values()]).items():
        if not records[id].is_in_place:
            names = display(records[id].name), display(records[heir.id].name)
            findings.behind("'{}' is now '{}', and still counts as both".format(*names))
