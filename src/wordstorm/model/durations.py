"""How is a length of time written?"""

import re

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}


def duration_seconds(text: str) -> float | None:
    found = re.fullmatch(r"(\d{1,12}(?:\.\d+)?)([smhdw])", text.strip())
    return float(found[1]) * _SECONDS[found[2]] if found else None
