"""Define the base class of the typed data that jouet stores and prints."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated, TypeVar

import msgspec

from jouet.base.redact import redact_json

Moment = Annotated[datetime, msgspec.Meta(tz=True)]


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """A field that can be null, false or empty needs a default, because JSON leaves it out."""


R = TypeVar("R", bound=Record)


def redacted(record: R) -> R:
    """`record` as it would be stored. Facts are compared in this form, or a secret would drift."""
    return msgspec.convert(redact_json(msgspec.to_builtins(record)), type(record))
