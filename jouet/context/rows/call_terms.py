"""Compare what an instruction section names with what tool calls touched.

A term is the hash of one word, or of two that stand together, so no command's text is cached. In
doubt a match is loose: a false match keeps a section, and a missed one would suggest cutting it.
"""

from __future__ import annotations

import re
from array import array
from binascii import crc32
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from jouet.agents.transcript import ToolCall
from jouet.sessions.reading import read
from jouet.sessions.store import fingerprint

SHORTEST_WORD = 2
SHELLS = ("", "sh", "bash", "zsh", "fish", "shell", "console", "terminal")
# The program alone would match nearly every session, so its subcommand is the name.
RUNNERS = re.compile(
    r"git|gh|make|just|task|mise|npm|npx|pnpm|yarn|bunx?|cargo|go|uvx?|poetry|pip3?|python3?|node"
    r"|docker|kubectl|bundle|rake|mvn|gradlew?|dotnet|jouet|sudo|run|exec|compose|bash|sh"
)
NO_PROGRAM = ("cd", "export", "echo", "source")

WORD = re.compile(r"[\w.-]+")
STATEMENTS = re.compile(r"&&|[|;\n]")
NOT_LITERAL = re.compile(r"(?<!\S)(?:#.*|\w+=\S*)|<[^<>\n]{1,60}>|\$\{?\w+\}?")
FILE = re.compile(
    r".*\w\.(?:md|txt|py|[cm]?[jt]sx?|json|ya?ml|toml|ini|cfg|lock|sh|go|rs|rb|java|kt|swift|php"
    r"|cs|[ch](?:pp)?|sql|html|s?css|proto|tf|xml|csv)|\.\w[\w.-]*|\w+file",
    re.I,
)
IDENTIFIER = re.compile(r"[^\W_]_+[^\W_]|^[a-z]+[A-Z]|^[A-Z][a-z]+[A-Z][a-z]")
FORBIDS = re.compile(
    r"\b(?:never|avoid|refrain|forbid|forbidden|prohibited|banned|disallowed|off.limits"
    r"|(?:do|must|should|ca)n['\u2019]?t"
    r"|not|cannot|stay (?:out|away)|leave\b.{0,60}\balone|under no circumstances)\b"
    r"|(?:^|[.:] )[*_ ]*no\s",
    re.I | re.M,
)
# An agent that never did what such a section names may be breaking it, and not doing without it.
ORDERS = re.compile(
    r"\b(?:must|always|shall|should|ought|requires?|required|mandatory|important|critical|ensure"
    r"|(?:make|be) sure|remember|(?:needs?|ha(?:ve|s)) to|only|use|prefer|instead|rather than"
    r"|before|after|first|prior to|every|each|any|all|whenever"
    r"|(?:when|if|once|until|unless) you)\b",
    re.I,
)
EVERYDAY_WORK = re.compile(
    r"\b(?:commit|push|test|lint|format|build|compil|install|edit|chang|modif|check|verif|review)"
    r"(?:t?(?:e|es|ed|ing)|s|y|ies|ied)?\b|\b(?:pull requests?|PRs?)\b",
    re.I,
)
# These are common in English, and are not common words of another language in the Latin alphabet.
ENGLISH = re.compile(
    r"\b(?:the|and|with|from|that|this|these|it|its|are|you|your|when|then|which|run|runs|see"
    r"|into|there|they|has|have|not|can|how|what)\b",
    re.I,
)
OTHER_LETTER = re.compile(r"[^\W\d_a-zA-Z]")
WORDS_OF_A_SENTENCE = 5


class Named(NamedTuple):
    targets: set[int]
    """Commands and paths, whose use a transcript always shows."""
    identifiers: set[int]
    """Their use shows in a search or a command, but not in the text of an edit."""
    forbids: bool
    orders: bool
    """It says what must be done, or how to do what nearly every session does."""
    english: bool
    """`forbids` and `orders` mean nothing unless this holds."""


def in_call(call: ToolCall, cwd: str | None) -> set[int]:
    terms = set[str]()
    for text in (call.name, *call.name.split("__"), call.command, call.subject, *call.paths):
        # The folders above the project would match any section that names one like them.
        words = _words(text.replace(f"{cwd}/", "") if text and cwd else text or "")
        terms.update(words, map(" ".join, pairwise(words)))
        terms.update(piece for word in words if "." in word for piece in word.split("."))
    return set(map(_hash, terms))


def in_section(text: str) -> Named:
    targets, identifiers, prose = set[str](), set[str](), []
    for kind, piece in _pieces(text):
        if kind == "prose":
            prose.append(piece)
        elif kind == "command":
            targets.update(filter(None, map(_program, STATEMENTS.split(piece))))
        for item in piece.split():
            if "://" in item:
                continue
            words = WORD.findall(item.rstrip(".,:;"))
            targets.update(word.lower() for word in words if FILE.fullmatch(word))
            identifiers.update(word.lower() for word in words if IDENTIFIER.search(word))
            if "/" in item and (kind == "command" or item.rstrip(".,:;").endswith("/")):
                targets.update(_folder(item))
    said = "\n".join(prose)
    return Named(
        set(map(_hash, targets)),
        set(map(_hash, identifiers)),
        forbids=bool(FORBIDS.search(said)),
        orders=bool(ORDERS.search(said) or EVERYDAY_WORK.search(said)),
        english=_is_english(prose),
    )


def _is_english(paragraphs: list[str]) -> bool:
    """In doubt it is not, since one sentence in another language may be a prohibition."""
    whole = "\n".join(paragraphs)
    if OTHER_LETTER.search(whole):
        return False
    long = [one for one in paragraphs if len(one.split()) >= WORDS_OF_A_SENTENCE]
    return all(ENGLISH.search(text) for text in (whole, *long))


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """Each is `prose`, a `command`, or `code` in another language."""
    from markdown_it import MarkdownIt

    for token in MarkdownIt("commonmark").parse(text):
        if token.type in ("fence", "code_block"):
            shell = token.info.strip().partition(" ")[0].lower() in SHELLS
            yield "command" if shell else "code", token.content
        elif token.type == "html_block":
            yield "prose", token.content
        elif inline := token.children:
            yield (
                "prose",
                "".join(one.content or " " for one in inline if one.type != "code_inline"),
            )
            yield from (("command", one.content) for one in inline if one.type == "code_inline")
            yield from (("code", str(one.attrs["href"])) for one in inline if "href" in one.attrs)


def _program(statement: str) -> str | None:
    """`pytest -q tests` is named by `pytest`, and `npm run lint` by `run lint`."""
    items = NOT_LITERAL.sub("", statement).removeprefix("$ ").split()
    if not items or not re.fullmatch(r"[\w./~-]+", items[0]) or items[0] in NO_PROGRAM:
        return None
    program = items[0].rpartition("/")[2]
    if len(items) == 1 and IDENTIFIER.search(program):
        return None
    words = _words(" ".join([program, *(item for item in items[1:] if not item.isupper())]))
    at = 0
    while at + 1 < len(words) and RUNNERS.fullmatch(words[at]):
        at += 1
    return " ".join(words[max(at - 1, 0) : at + 1]) if _words(program) else None


def _folder(path: str) -> list[str]:
    """The last part of a path that is neither a pattern nor a placeholder."""
    parts = [part for part in path.split("/") if WORD.fullmatch(part)]
    return _words(" ".join(parts))[-1:]


def _words(text: str) -> list[str]:
    """Without options, which stand in any order."""
    words = (word.rstrip(".") for word in WORD.findall(text.lower()))
    return [word for word in words if len(word) >= SHORTEST_WORD and not word.startswith("-")]


def _hash(term: str) -> int:
    return crc32(term.encode(errors="replace"))


class PromptTerms(Struct, array_like=True, gc=False):
    """The terms of the calls that one prompt made."""

    key: int
    """The same in every transcript that holds this prompt."""
    at: float
    packed: bytes

    @property
    def terms(self) -> Sequence[int]:
        return array("I", self.packed)


def of_file(path: Path) -> list[PromptTerms]:
    session = read(path, texts=False)
    prompts: dict[str, tuple[float, set[int]]] = {}
    for call in (use.call for use in session.uses):
        key = call.request or f"{session.header.id} {call.id}"
        _, terms = prompts.setdefault(key, (call.at or session.ended or 0, set()))
        terms |= in_call(call, session.header.cwd)
    return [
        PromptTerms(fingerprint(key), at, array("I", terms).tobytes())
        for key, (at, terms) in prompts.items()
    ]
