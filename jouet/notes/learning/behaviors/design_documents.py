"""Find design documents, and the definitions that each one mentions."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from jouet.base.errors import Precondition
from jouet.notes import dependencies
from jouet.notes.code import Code
from jouet.notes.dependencies import MAX_CANDIDATE_FILES
from jouet.notes.draft import Pointer
from jouet.notes.learning.behaviors.listing import GENERATED
from jouet.notes.project_files import Project, Unfit
from jouet.notes.record import Source
from jouet.notes.symbols import language_of
from jouet.store.checkout import Checkout

MAX_DEFINITIONS = 40
DIGEST_DIGITS = 12
SUFFIXES = (".md", ".mdx", ".rst", ".adoc")
DESIGN = re.compile(
    r"(?<![a-z])(adr|architecture|decision|design|invariant|requirement|rfc|spec(ification)?)s?"
    r"(?![a-z])",
    re.IGNORECASE,
)

TESTS = re.compile(r"(^|/)(tests?/|__tests__/|test_)|[._](test|spec)\.\w+$")


class Document(NamedTuple):
    path: str
    text: str

    @property
    def ref(self) -> str:
        return f"{self.path}@{sha256(self.text.encode()).hexdigest()[:DIGEST_DIGITS]}"

    @property
    def source(self) -> Source:
        return Source("doc", self.ref)


def path_in(source: Source) -> str:
    return (source.ref or "").rpartition("@")[0]


def read(code: Code, path: str) -> Document | None:
    text = code.text(path)
    return None if text is None else Document(path, text)


def found(checkout: Checkout, code: Code) -> list[Document]:
    """The tracked documents whose paths say that they are about design."""
    tracked = checkout.repository.git("ls-files", "-z").decode(errors="replace").split("\0")
    paths = (path for path in tracked if path.lower().endswith(SUFFIXES) and DESIGN.search(path))
    documents = filter(None, (read(code, path) for path in dict.fromkeys(paths)))
    return [document for document in documents if GENERATED not in document.text]


def named(project: Project, typed: str) -> Document:
    """`typed` is from the caller's folder."""
    try:
        path = project.file(os.path.join(project.checkout.caller.cwd, typed))
    except Unfit as problem:
        raise Precondition(str(problem)) from None
    document = read(project.code, path)
    if document is None or "\0" in document.text:
        raise Precondition(f"{path} can't be read as text")
    return document


def definitions(project: Project, text: str) -> list[Pointer]:
    """Those that `text` names, and then those in the files and modules that it names."""
    distinct: dict[Pointer, None] = {}
    for pointer in _named(project, text):
        if not TESTS.search(pointer.path):  # A test checks a behavior, and doesn't uphold it.
            distinct[pointer] = None
        if len(distinct) == MAX_DEFINITIONS:
            break
    return list(distinct)


def _named(project: Project, text: str) -> Iterator[Pointer]:
    for typed, symbol in dependencies.located(text):
        with suppress(Unfit):
            yield from _defined(project.code, project.file(typed), symbol)
    for name in dict.fromkeys(mention.name for mention in dependencies.mentions(text)):
        words = name.split(".")
        if len(paths := project.mentioning(words[-1:])) <= MAX_CANDIDATE_FILES:
            for path in sorted(paths):
                exact = _defined(project.code, path, name)
                in_module = path in project.modules(".".join(words[:-1]))
                yield from exact or (_defined(project.code, path, words[-1]) if in_module else ())
    for typed in dependencies.files(text):
        with suppress(Unfit):
            yield from _defined(project.code, project.file(typed))
    for word in dict.fromkeys(re.findall(r"\w+", text.lower())):
        if len(paths_of_module := project.modules(word)) == 1:
            yield from _defined(project.code, paths_of_module[0])


def _defined(code: Code, path: str, name: str | None = None) -> list[Pointer]:
    """A class comes with its members, since a behavior is usually upheld by one of those."""
    if not (language_of(path) and (outline := code.outline(path))):
        return []
    chosen = tuple(f"{one.name}." for one in outline.find(name)) if name else ("",)
    return [Pointer(path, each) for each in outline.definitions if f"{each}.".startswith(chosen)]
