"""Which words touch a byte that could not be decoded? They are left out, and the rest count."""

from wordstorm.analysis.words import WordRule
from wordstorm.model.documents import UNDECODABLE, Parsed

_MARK, _SHOWN = UNDECODABLE.decode(), "\ufffd"


def leave_out_damaged_words(parsed: Parsed, rule: WordRule) -> Parsed:
    for document in parsed.documents:
        if UNDECODABLE[0] in document.text and UNDECODABLE in document.text:  # one byte is quicker
            lines = document.text.decode().split("\n")
            document.text = "\n".join(_blanked(it, rule) for it in lines).encode()
        if document.name:
            document.name = document.name.replace(_MARK, _SHOWN)
    return parsed


def _blanked(line: str, rule: WordRule) -> str:
    """Put a replacement character in place of each such word, or a space if that would be one."""
    if _MARK not in line:
        return line
    parts, done = [], 0
    for start, end, _ in rule.spans(line):
        if _MARK in line[max(start - 1, 0) : end + 1]:
            parts.append(line[done:start])
            done = end
    rest = "".join([*(it + _MARK for it in parts), line[done:]])
    shown = " " if rule.words(_SHOWN) else _SHOWN
    while _MARK * 2 in rest:
        rest = rest.replace(_MARK * 2, _MARK)
    return rest.replace(_MARK, shown)
