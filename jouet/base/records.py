"""Define the base class of the typed data that jouet stores and prints."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, TypeVar

import msgspec

from jouet.base.errors import Usage
from jouet.base.redact import redact_json
from jouet.base.text import some

Moment = Annotated[datetime, msgspec.Meta(tz=True)]


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """A field that can be null, false or empty needs a default, because JSON leaves it out."""


R = TypeVar("R", bound=Record)


def redacted(record: R) -> R:
    """`record` as it would be stored. Facts are compared in this form, or a secret would drift."""
    return msgspec.convert(redact_json(msgspec.to_builtins(record)), type(record))


MIN_PREFIX = 4


def full_id(ids: Iterable[str], prefix: str) -> str | None:
    """Return the id that starts with `prefix`, if one does. More than one is an error."""
    matches = sorted(id for id in ids if id.startswith(prefix))
    if prefix in matches:
        return prefix
    if len(prefix) < MIN_PREFIX or not matches:
        return None
    if len(matches) > 1:
        raise Usage(f"{prefix} could be {some(matches)}")
    return matches[0]
