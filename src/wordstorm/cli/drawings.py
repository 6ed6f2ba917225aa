"""How are the answers shown that a plain table does not suit?"""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from wordstorm.cli.output import MEASURED_ROWS, bold, styled, width
from wordstorm.model.settings import Settings
from wordstorm.query.rows import Duplicates, GroupPeriod, Hit, Line, Partition, Period, Status
from wordstorm.query.tabular import inert

_BAR_CELLS = 40
_DIM, _YELLOW = 2, 33


def bar(share: float, cells: int) -> str:
    whole, eighths = divmod(round(share * cells * 8), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()


def hits(rows: Iterable[Hit]) -> Iterator[str]:
    for hit in rows:
        parts, done = [], 0
        for start, end in hit.highlights:
            match = inert(hit.snippet[start:end])
            marked = styled(bold(match), _YELLOW)
            parts += [inert(hit.snippet[done:start]), f"«{match}»" if marked == match else marked]
            done = end
        yield f"{hit.score:6.2f}  {bold(inert(hit.document))}\n"
        yield f"        {''.join(parts)}{inert(hit.snippet[done:])}\n"


def concordance(rows: Iterable[Line]) -> Iterator[str]:
    lines = ((inert(row.left), inert(row.match), inert(row.right), row) for row in rows)
    head = list(islice(lines, MEASURED_ROWS))
    left_room = max(width(left) for left, *_ in head)
    right_room = max(width(match + right) for _, match, right, _ in head)
    for left, match, right, row in chain(head, lines):
        before, after = " " * (left_room - width(left)), " " * (right_room - width(match + right))
        place = styled(f"{inert(row.document)}  line {row.line}", _DIM)
        yield f"{before}{left}{styled(bold(match), _YELLOW)}{right}{after}  {place}\n"


def chart(periods: Iterable[Period]) -> Iterator[str]:
    """Bars draw rates, all on one scale."""

    def title(row: Period) -> str:
        return f"{row.word}, {row.group or '(none)'}" if isinstance(row, GroupPeriod) else row.word

    rows = list(periods)
    most = max(row.per_million or 0 for row in rows) or 1
    for name, some in groupby(rows, title):
        yield bold(f"{inert(name):<20} {'count':>9} {'per million':>12}") + "\n"
        for it in some:
            rate = "no text" if it.per_million is None else f"{it.per_million:,.1f}"
            drawn = bar((it.per_million or 0) / most, _BAR_CELLS)
            yield f"{it.start} {it.count:9,} {rate:>12}  {drawn}".rstrip() + "\n"


def copies(rows: Iterable[Duplicates]) -> Iterator[str]:
    for row in rows:
        yield bold(f"{len(row.documents):,} documents of {row.words:,} words") + "\n"
        yield from (f"  {inert(name)}\n" for name in row.documents)


def file_counts(status: Status) -> str:
    return ", ".join(f"{n:,} {state}" for state, n in status.files.items() if n) or "none"


def _partition(it: Partition) -> str:
    state = f"backlog {it.backlog:,}" if it.running else "not running"
    server = f" at {it.node}, {it.redis_memory_bytes / 1e6:,.1f} MB" * bool(it.node)
    return f"{it.words:,} words, {it.documents:,} documents, {state}; {it.prefix}*{server}"


def status_lines(status: Status) -> Iterator[str]:
    gone = f"; {status.gone_words:,} from files that are gone" if status.gone_words else ""
    waited = f", the oldest for {status.oldest_waiting_seconds:.0f} s" if status.running else ""
    chosen = [
        f"--{'no-' * (value is False)}{name.replace('_', '-')}"
        + f" {it}" * (not isinstance(it, bool))
        for name, value in status.settings.items()
        if value != getattr(Settings(), name)
        for it in (value if isinstance(value, list) else [value])
    ]
    share = "partly" if any(it.running for it in status.partitions) else "not"
    facts = [
        ("index", f"{status.index} ({'running' if status.running else f'{share} running'})"),
        ("folder", status.folder),
        ("words", f"{status.words:,} ({status.distinct_words:,} distinct){gone}"),
        ("documents", f"{status.documents:,}"),
        ("files", file_counts(status)),
        ("backlog", f"{status.backlog:,}{waited}" if status.backlog else "none"),
        ("Redis", f"{status.redis_memory_bytes / 1e6:,.1f} MB in use"),
        *(
            (f"part {it.partition}", _partition(it))
            for it in status.partitions
            if status.partitions[1:]
        ),
        ("settings", " ".join(chosen) or "the defaults"),
        ("cite as", f"wordstorm {status.version}, fingerprint {status.fingerprint}"),
        *(("problem", problem) for problem in status.problems),
    ]
    for name, value in facts:
        yield f"{bold(name.ljust(10))} {inert(value)}\n"


def prose(text: str) -> str:
    """Make text inert, except for its tabs and line ends."""
    return "\n".join("\t".join(map(inert, line.split("\t"))) for line in text.split("\n"))
