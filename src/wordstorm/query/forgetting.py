"""How does `forget` reach the partitions that have the files, whether or not their spouts run?"""

from wordstorm.admin.forget import forget_while_stopped
from wordstorm.model.errors import WordstormError
from wordstorm.pipeline.commit.forget import may_mean, meant_by, refusal
from wordstorm.query import waiting
from wordstorm.source.paths import display
from wordstorm.store.partitions import IndexReader


def forget(reader: IndexReader, paths: list[str]) -> list[str]:
    """Remove the departed files that `paths` name, and return their names."""
    shares = _shared_out(reader, paths) if reader.parts[1:] else [paths]
    if waiting.is_attended(reader.client, reader.keys):
        answer = waiting.wait(reader, None, shares)
        if answer.error:
            raise WordstormError(answer.error)
        forgotten = answer.forgotten
    else:
        each = [(it, own) for it, own in zip(reader.parts, shares, strict=True) if own]
        forgotten = sorted(
            name for it, own in each for name in forget_while_stopped(it.client, it.keys, own)
        )
    for path in paths:
        if not any(may_mean([path], name) for name in forgotten):
            raise refusal(path, exists=True)
    return forgotten


def _shared_out(reader: IndexReader, paths: list[str]) -> list[list[str]]:
    """An exact name in one partition keeps the others from taking it for a glob."""
    shares: list[list[str]] = [[] for _ in reader.parts]
    named = [(display(it.name), at) for at, part in enumerate(reader.parts) for it in part.files()]
    for path in paths:
        if not (having := set(meant_by(path, named))):
            raise refusal(path, exists=False)
        for at in having:
            shares[at].append(path)
    return shares
