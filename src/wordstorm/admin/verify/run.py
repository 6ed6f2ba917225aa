"""In what order does `verify` work?"""

from wordstorm.admin.repair import mend
from wordstorm.admin.verify.files import FileCheck
from wordstorm.admin.verify.findings import Findings, Verdict
from wordstorm.admin.verify.ledger import check_ledger
from wordstorm.admin.verify.segments import check_counts
from wordstorm.analysis.words import require_icu
from wordstorm.model.progress import Progress, half_of, quietly
from wordstorm.pipeline.inline import InlineRun
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys


def verify(
    client: RedisClient, keys: Keys, *, repair: bool, progress: Progress = quietly
) -> Verdict:
    """Say what differs. With `repair` also mend it, except for the files that are behind."""
    findings = Findings()
    with InlineRun(client, keys, "verify", takes_over=True) as run:
        require_icu(run.meta.icu)
        run.drain()  # what the public keys are owed is no difference
        FileCheck(run.owner, run.meta.folder, findings).run(half_of(progress, second=False))
        check_ledger(run.owner, findings)
        check_counts(run.owner, findings, half_of(progress, second=True))
        if run.owner.manifest.damaged and not findings.is_damaged:
            findings.damage("a stored segment has been found damaged")
        if repair:
            mend(run, findings)
        run.confirm()  # had the lease been lost meanwhile, nothing that was found could be trusted
    return findings.verdict
