"""Quote code, diffs and other people's words in a prompt."""

from __future__ import annotations

import re
from pathlib import Path
from string import Template

from jouet.base.redact import redact

REDACTION_MARGIN = 4096  # Beyond a cut, so that a secret which it would split is still seen whole.


def fill(template: Path, **values: object) -> str:
    """The template's `$name`s replaced. Nothing in a value is read as a placeholder."""
    return Template(template.read_text("utf-8")).substitute(values)


def quoted(tag: str, text: str, most: int) -> str:
    """About `most` characters of `text`, redacted, between tags that it can't close."""
    safe = re.sub(rf"<(?=\s*/\s*{re.escape(tag)})", "&lt;", bounded(text, most), flags=re.I)
    return f"<{tag}>\n{safe.strip(chr(10))}\n</{tag}>"


def bounded(text: str, most: int) -> str:
    """`text` redacted. If it is too long, its beginning and end, and how much is left out."""
    text = text.encode(errors="replace").decode()
    if len(text) <= most:
        return redact(text)
    tail = most // 4
    head = most - tail
    beginning = redact(text[: head + REDACTION_MARGIN])[:head]
    end = redact(text[-tail - REDACTION_MARGIN :])[-tail:] if tail else ""
    return f"{beginning}\n[{len(text) - most:,} characters left out]\n{end}"
