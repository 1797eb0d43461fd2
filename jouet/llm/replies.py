"""Find the JSON in a model's reply, and check it against a schema."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from string import ascii_letters
from typing import Any, NamedTuple, TypeVar

import msgspec

from jouet.base.errors import Precondition
from jouet.base.redact import redact
from jouet.base.text import printable, shorten

MAX_CHARACTERS = 1 << 18
MAX_OBJECTS = 100
MAX_COMPLAINT = 300
OBJECT_START = re.compile(r'\{\s*["}]')
FENCE = "```"

T = TypeVar("T")


class _Found(NamedTuple):
    value: dict[str, Any] | json.JSONDecodeError
    fenced: bool


def read(text: str, schema: type[T]) -> T:
    """The answer in `text`, which may have a code fence or prose around it.

    Only objects with one of the schema's fields count, and of those only the fenced ones, if there
    are any. They must agree, since a model may quote or draft before its answer or after it.
    """
    if len(text) > MAX_CHARACTERS:
        raise Precondition(f"the reply is longer than {MAX_CHARACTERS} characters")
    fields = getattr(schema, "__struct_encode_fields__", ())
    try:
        answer = _answer(list(_objects(text, fields)), fields)
        # Through JSON again, which refuses half of a surrogate pair before it can be stored.
        return msgspec.json.decode(json.dumps(answer), type=schema)
    except RecursionError:
        raise _refusal("is nested too deeply") from None
    except ValueError as error:
        raise _refusal(f"is malformed: {error}") from error


def _answer(found: list[_Found], fields: tuple[str, ...]) -> dict[str, Any]:
    if not found:
        raise _refusal("holds no JSON object")
    meant = [f for f in found if not isinstance(f.value, dict) or f.value.keys() & fields]
    answers = []
    for value, _ in [each for each in meant if each.fenced] or meant or found[-1:]:
        if not isinstance(value, dict):
            raise value
        answers.append(value)
    if any(answer != answers[0] for answer in answers):
        raise _refusal("holds answers that conflict")
    return answers[0]


def _objects(text: str, fields: tuple[str, ...]) -> Iterator[_Found]:
    decoder = json.JSONDecoder(strict=False)  # Models put real line ends inside strings.
    position = 0
    for _ in range(MAX_OBJECTS + 1):
        start = OBJECT_START.search(text, position)
        if start is None:
            return
        opened = text[: start.start()].rstrip().rstrip(ascii_letters).endswith(FENCE)
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            if any(f'"{field}"' in text[start.start() : error.pos] for field in fields):
                yield _Found(error, opened)  # It may be the answer that is broken.
            position = max(error.pos, start.end())
        else:
            after = text[position:].lstrip()
            yield _Found(value, opened and (not after or after.startswith(FENCE)))
    raise _refusal(f"holds more than {MAX_OBJECTS} JSON objects")


def _refusal(fault: str) -> Precondition:
    return Precondition(
        shorten(printable(redact(f"the reply {fault}")), MAX_COMPLAINT),
        hint="send one JSON object in the form that the prompt shows",
    )
