"""How are the answers shown that a plain table does not suit?"""

from collections.abc import Iterator
from itertools import groupby

from wordstorm.cli.output import bold, styled, width
from wordstorm.query.rows import Hit, Line, Period, Status
from wordstorm.query.tabular import inert

_BAR_CELLS = 40
_DIM, _YELLOW = 2, 33


def bar(share: float, cells: int) -> str:
    whole, eighths = divmod(round(share * cells * 8), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()


def hits(rows: list[Hit]) -> Iterator[str]:
    for hit in rows:
        parts, done = [], 0
        for start, end in hit.highlights:
            match = inert(hit.snippet[start:end])
            marked = styled(bold(match), _YELLOW)
            parts += [inert(hit.snippet[done:start]), f"«{match}»" if marked == match else marked]
            done = end
        yield f"{hit.score:6.2f}  {bold(inert(hit.document))}\n"
        yield f"        {''.join(parts)}{inert(hit.snippet[done:])}\n"


def concordance(rows: list[Line]) -> Iterator[str]:
    halves = [(inert(row.left), inert(row.match), inert(row.right)) for row in rows]
    left_room = max(width(left) for left, _, _ in halves)
    right_room = max(width(match + right) for _, match, right in halves)
    for row, (left, match, right) in zip(rows, halves, strict=True):
        before, after = " " * (left_room - width(left)), " " * (right_room - width(match + right))
        name = styled(inert(row.document), _DIM)
        yield f"{before}{left}{styled(bold(match), _YELLOW)}{right}{after}  {name}\n"


def chart(rows: list[Period]) -> Iterator[str]:
    most = max(max(row.count for row in rows), 1)
    for word, periods in groupby(rows, lambda row: row.word):
        yield bold(f"{inert(word):<20} {'count':>9} {'per million':>12}") + "\n"
        for it in periods:
            drawn = bar(it.count / most, _BAR_CELLS)
            yield f"{it.start} {it.count:9,} {it.per_million:12,.1f}  {drawn}".rstrip() + "\n"


def file_counts(status: Status) -> str:
    return ", ".join(f"{n:,} {state}" for state, n in status.files.items() if n) or "none"


def status_lines(status: Status) -> Iterator[str]:
    gone = f"; {status.gone_words:,} from files that are gone" if status.gone_words else ""
    waited = f", the oldest for {status.oldest_waiting_seconds:.0f} s" if status.running else ""
    facts = [
        ("index", f"{status.index} ({'running' if status.running else 'not running'})"),
        ("folder", status.folder),
        ("words", f"{status.words:,} ({status.distinct_words:,} distinct){gone}"),
        ("documents", f"{status.documents:,}"),
        ("files", file_counts(status)),
        ("backlog", f"{status.backlog:,}{waited}" if status.backlog else "none"),
        ("Redis", f"{status.redis_memory_bytes / 1e6:,.1f} MB in use"),
        *(("problem", problem) for problem in status.problems),
    ]
    for name, value in facts:
        yield f"{bold(name.ljust(10))} {inert(value)}\n"


def prose(text: str) -> str:
    """Make text inert, except for its tabs and line ends."""
    return "\n".join("\t".join(map(inert, line.split("\t"))) for line in text.split("\n"))
