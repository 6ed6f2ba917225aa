"""Which states can a file be in, and what takes it from one to the next?"""

from typing import Literal, get_args

State = Literal[
    # In its place in the folder, as far as is known.
    "waiting",  # a version is on its way. Any earlier one still counts
    "counted",
    "skipped",
    "failed",
    # No longer there. Its name is free for another file.
    "left",  # what becomes of its text has not been decided yet
    "gone",
    "done",  # it has been moved to --done-dir
    "lost",  # it left with nothing that counts
]
Event = Literal["read", "count", "skip", "fail", "leave", "keep", "move on", "lose"]

# Besides these, a file in any state can be removed. Only pipeline/commit/lifecycle.py does either.
TRANSITIONS: dict[State, dict[Event, State]] = {
    "waiting": {
        "read": "waiting",
        "count": "counted",
        "skip": "skipped",
        "fail": "failed",
        "leave": "left",
    },
    "counted": {"read": "waiting", "leave": "left", "move on": "done"},
    "skipped": {"read": "waiting", "leave": "left"},
    "failed": {"read": "waiting", "leave": "left"},
    "left": {
        "read": "waiting",
        "count": "counted",
        "keep": "gone",
        "move on": "done",
        "lose": "lost",
    },
    "gone": {"count": "counted", "lose": "lost"},
    # Either is read again only if its claim turns up after all, in a directory that was moved.
    "done": {"count": "counted", "lose": "lost"},
    "lost": {"read": "waiting"},
}
IN_PLACE: frozenset[State] = frozenset({"waiting", "counted", "skipped", "failed"})

ReceiptState = Literal["waiting", "counted", "gone", "skipped", "failed"]
RECEIPT_STATES: tuple[ReceiptState, ...] = get_args(ReceiptState)
ON_RECEIPT: dict[State, ReceiptState] = {it: it for it in RECEIPT_STATES}
ON_RECEIPT |= {"left": "gone", "done": "counted", "lost": "failed"}
