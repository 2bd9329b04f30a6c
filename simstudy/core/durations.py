"""Lengths of time, as people type them and as they read them."""

import re

from simstudy.core.errors import InputError

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_PART = r"(\d+\.?\d*|\.\d+)\s*(?:([smhd])(?:ec|in|our|ay)?s?)?\s*"


def read_seconds(duration: object) -> float:
    """From a number of seconds, or from text such as 1h30m or 01:30:00."""
    if isinstance(duration, int | float) and not isinstance(duration, bool) and duration >= 0:
        return float(duration)
    text = str(duration).strip().lower()
    if clock := re.fullmatch(r"(\d+):(\d\d):(\d\d)", text):
        return 3600 * int(clock[1]) + 60 * int(clock[2]) + int(clock[3])
    if len(text) > 40 or not re.fullmatch(f"(?>{_PART})+", text):
        raise InputError("write a time such as 90s, 30m, 1h30m or 01:30:00")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, text))


def read_timeout(duration: object) -> float | None:
    if duration is None:
        return None
    if (seconds := read_seconds(duration)) == 0:
        raise InputError("must be above 0")
    return seconds


def in_words(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
