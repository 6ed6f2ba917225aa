"""Does a plain recount of the stored text give the segments, and then the public keys?"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby, islice

from wordstorm.admin.verify.findings import Findings
from wordstorm.analysis.words import WordRule
from wordstorm.model.arrays import starts_of
from wordstorm.model.documents import Document
from wordstorm.model.errors import SegmentError
from wordstorm.model.progress import Progress
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.segment.reader import Segment
from wordstorm.source.paths import display
from wordstorm.store import audit
from wordstorm.store.segments import SegmentSource
from wordstorm.store.sorting import sorted_rows


def check_counts(owner: Owner, findings: Findings, progress: Progress) -> None:
    client, keys, compact = owner.writer.client, owner.writer.keys, owner.settings.compact
    findings.unsound |= owner.manifest.unreadable
    names: dict[str, str] = {}
    rows = sorted_rows(_recount(owner, findings, names, progress), 3, summed=True)
    for id in sorted(findings.unsound):
        findings.damage(f"stored segment {id} is damaged")
    if findings.unsound:
        return  # there is nothing whole to compare with, and a repair makes the keys anew
    for document, name, found in audit.check_names(client, keys, {} if compact else names):
        findings.damage(f"document {document} is named {found!r}, and should be {name!r}")
    by_word = groupby(rows, lambda row: row[0])
    expected = ((word, {str(it): n for _, it, n in group}) for word, group in by_word)
    for it in audit.check_words(client, keys, expected, compact=compact):
        where = f"in '{names.get(it.document, it.document)}'" if it.document else "in all"
        findings.damage(
            f"'{display(it.word)}' {where}: Redis has {it.found}, a recount {it.expected}"
        )


def _recount(
    owner: Owner, findings: Findings, names: dict[str, str], progress: Progress
) -> Iterator[tuple[bytes, int, int]]:
    """Yield each true (word, document, count), and fill `names` in on the way."""
    rule, source = WordRule(owner.settings), SegmentSource(owner.writer.client, owner.writer.keys)
    files = {record.id: display(record.name) for record in owner.ledger.files.values()}
    for done, stored in enumerate(owner.manifest.segments.values()):
        progress(done, len(owner.manifest.segments))
        try:
            segment = source.open(stored.id)
            documents = segment.documents()
            words = [list(map(str.encode, rule.words(it.text.decode()))) for it in documents]
            counts = list(map(Counter, words))
            if not _holds(segment, words, counts) or not _has_its_lines(segment, documents):
                raise SegmentError(stored.id)
        except SegmentError:
            findings.unsound.add(stored.id)
            continue
        ids, pieces = segment.document_ids().tolist(), segment.pieces
        owners = pieces["file"].repeat(pieces["rows"]).tolist()
        for row in segment.rows_of(stored.live.nonzero()[0]).tolist():
            file = files.get(owners[row], "(no file)")
            names[str(ids[row])] = file if ids[row] == owners[row] else documents[row].name_in(file)
            yield from ((word, ids[row], count) for word, count in counts[row].items())


def _holds(segment: Segment, words: list[list[bytes]], counts: list[Counter[bytes]]) -> bool:
    """Are the segment's columns all that the words of its rows make them?"""
    terms, lengths, sizes = segment.strings("terms"), list(map(len, words)), segment.pieces["rows"]
    totals, spreads = Counter(chain.from_iterable(words)), Counter(chain.from_iterable(counts))
    if terms != sorted(totals) or segment.lengths.tolist() != lengths:
        return False
    postings, pieces = (
        segment.postings(),
        zip(starts_of(sizes).tolist(), sizes.tolist(), strict=True),
    )
    found = zip(
        postings.terms().tolist(), postings.rows.tolist(), postings.counts.tolist(), strict=True
    )
    return (
        [terms[id] for id in segment.numbers("tokens").tolist()] == [*chain.from_iterable(words)]
        and segment.frequencies().tolist() == [[spreads[term], totals[term]] for term in terms]
        and all(counts[row][terms[term]] == count for term, row, count in found)
        and segment.pieces["words"].tolist() == [sum(lengths[at : at + n]) for at, n in pieces]
    )


def _has_its_lines(segment: Segment, documents: list[Document]) -> bool:
    lines = (it.text.count(b"\n") for it in documents)
    return all(
        sum(islice(lines, rows)) == n for rows, n in segment.pieces[["rows", "lines"]].tolist()
    )
