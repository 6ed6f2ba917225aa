"""Which values does a condition, such as party=Whig or year>=1900, hold for?"""

import fnmatch
import operator
import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from wordstorm.formats import dates
from wordstorm.model.errors import UsageError
from wordstorm.query import periods

Test = Callable[[str], bool | None]  # None for a value that cannot be compared with the operand

_CONDITION = re.compile(r"(.+?)(!=|<=|>=|==|=|<|>)(.*)", re.DOTALL)
_EXACT = re.compile(r"(.+?)(!==|===)(.*)", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?", re.ASCII)
_ISO_DATE = re.compile(r"\d{4}-\d\d(?!\d)")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def number(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None


class Condition:
    def __init__(self, text: str, option: str = "--where") -> None:
        exact = _EXACT.fullmatch(text)
        if not (found := exact or _CONDITION.fullmatch(unicodedata.normalize("NFC", text.strip()))):
            raise UsageError(
                f"{option} '{text}' is no condition; write FIELD=VALUE, or use != < <= > or >=, "
                "with quotes around it in a shell"
            )
        self.field, self._sign, self._operand = map(str if exact else str.strip, found.groups())
        self.said, self.is_negated = f"{option} '{text}'", self._sign.startswith("!")
        if (
            self._sign == "="
            and self._operand.startswith((">", "<"))
            and self._operand[1:2].isdigit()
        ):
            raise UsageError(f"{self.said}: write {self._operand[0]}= with the = last")
        if self._sign in _ORDERS and not self._operand:
            raise UsageError(f"{self.said} has nothing to compare with")

    def test(self, date_format: str | None) -> Test:
        """For !=, this is the test of =. The empty value is that of a document with none."""
        if self._sign in {"===", "!=="}:
            return self._operand.__eq__
        if self._sign in _ORDERS:
            return _order(self._sign, self._operand, date_format, self.said)
        options = [it.strip() for it in self._operand.split("|")]
        texts, numbers = {self._operand, *options}, set(map(number, options)) - {None}
        tests = [_glob(it) for it in options if re.search(r"[*?[]", it)]
        tests += [_within(it, date_format) for it in options if periods.span_of(it)]
        if not numbers and not tests and self._operand.isascii():
            return texts.__contains__
        return lambda value: (
            unicodedata.normalize("NFC", value) in texts
            or (bool(numbers) and number(value) in numbers)
            or (bool(value) and any(test(value) for test in tests))
        )


def _glob(glob: str) -> Test:
    match = re.compile(fnmatch.translate(glob)).match
    return lambda value: bool(match(unicodedata.normalize("NFC", value)))


def _seconds(value: str, format: str | None) -> float | None:
    try:
        return dates.seconds(value, format)
    except ValueError:
        return None


def _within(operand: str, format: str | None) -> Test:
    """A year may as well be any number, so it holds only what is plainly a date."""
    start, end = periods.span_of(operand) or (0, 0)
    is_year = number(operand) is not None

    def test(value: str) -> bool:
        is_date = number(value) is None and (not is_year or format or _ISO_DATE.match(value))
        seconds = _seconds(value, format) if is_date else None
        return seconds is not None and start <= seconds < end

    return test


def _order(sign: str, operand: str, format: str | None, said: str) -> Test:
    compare: Callable[[Any, Any], bool] = _ORDERS[sign]
    amount, span = number(operand), periods.span_of(operand)
    if amount is None and span is None and (instant := _seconds(operand, format)) is not None:
        span = instant, instant + (1 if ":" in operand else 86_400)

    def test(value: str) -> bool | None:
        if not value:
            return False
        if amount is not None and (own := number(value)) is not None:
            return compare(own, amount)
        if span and (seconds := _seconds(value, format)) is not None:
            return compare((seconds >= span[1]) - (seconds < span[0]), 0)
        if amount is not None or span:
            return None
        if number(value) is not None or periods.span_of(value):
            raise UsageError(f"{said}: '{operand}' is no number or date, as '{value}' is")
        return compare(value, operand)

    return test
