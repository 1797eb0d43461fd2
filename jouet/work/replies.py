"""Finding the JSON in what a model wrote, and checking it against a schema."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from jouet.errors import Precondition
from jouet.redact import redact
from jouet.text import printable, shorten

MAX_CHARACTERS = 1 << 18
MAX_OBJECTS = 100
MAX_COMPLAINT = 300
OBJECT_START = re.compile(r'\{\s*["}]')

T = TypeVar("T")


def read(text: str, schema: type[T]) -> T:
    """The answer in `text`, which may have a code fence or prose around it.

    Of several objects, the answer is the last that has one of the schema's fields, because a model
    quotes and drafts before it answers. An earlier one never stands in for a malformed answer.
    """
    if len(text) > MAX_CHARACTERS:
        raise Precondition(f"the reply is longer than {MAX_CHARACTERS} characters")
    fields = getattr(schema, "__struct_encode_fields__", ())
    try:
        found = list(_objects(text, fields))
        if not found:
            raise _refusal("holds no JSON object")
        answer = ([each for each in found if each.keys() & fields] or found)[-1]
        # Through JSON again, which refuses half of a surrogate pair before it can be stored.
        return msgspec.json.decode(json.dumps(answer), type=schema)
    except RecursionError:
        raise _refusal("is nested too deeply") from None
    except ValueError as error:
        raise _refusal(f"is malformed: {error}") from error


def _objects(text: str, fields: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(strict=False)  # Models put real line ends inside strings.
    position = 0
    for _ in range(MAX_OBJECTS + 1):
        start = OBJECT_START.search(text, position)
        if start is None:
            return
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            if any(f'"{field}"' in text[start.start() : error.pos] for field in fields):
                raise  # It is the answer that is broken, not some prose.
            position = max(error.pos, start.end())
        else:
            yield value
    raise _refusal(f"holds more than {MAX_OBJECTS} JSON objects")


def _refusal(fault: str) -> Precondition:
    return Precondition(
        shorten(printable(redact(f"the reply {fault}")), MAX_COMPLAINT),
        hint="send one JSON object in the form that the prompt shows",
    )
