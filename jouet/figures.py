"""Tokens, dollars, shares and times as people read them. No amount is rounded to zero."""

from __future__ import annotations

UNITS = (("B", 10**9), ("M", 10**6), ("k", 10**3))


def tokens(number: float) -> str:
    for unit, size in UNITS:
        if number >= size * 0.99995:
            return f"{number / size:.1f}{unit}"
    return "<1" if 0 < number < 1 else f"{number:.0f}"


def dollars(amount: float, places: int = 2) -> str:
    least = 10**-places
    return f"<${least:.{places}f}" if 0 < amount < least else f"${amount:,.{places}f}"


def share(part: float) -> str:
    return "<1%" if 0 < part < 0.01 else f"{part:.0%}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"
