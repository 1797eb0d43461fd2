"""Turn the files and names that a note mentions into hashed dependencies."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from jouet.base.text import some
from jouet.notes.draft import MAX_DEPS, Pointer, refusal
from jouet.notes.project_files import Project, Unfit
from jouet.notes.record import Dep, Note
from jouet.notes.symbols import language_of

_WORD = r"(?!\d)[\w$]++"
_NAME = rf"{_WORD}(?:(?:\.|::|\#){_WORD})*+"
_PATH = r"(?<![\w./@+:-])[\w./@+-]++"
_POINTER = re.compile(rf"(?P<path>{_PATH})(?:::?|\#)(?P<symbol>{_NAME})")
_FILE = re.compile(rf"{_PATH}")
_MENTION = re.compile(rf"(?<![\w$./:#-]){_NAME}(?![/-]\w)")
_LINE = re.compile(r"L\d+(?:C\d+)?")
_SPELLED_AS_CODE = re.compile(r"_|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")


class Mention(NamedTuple):
    name: str
    """With dots, whatever the language writes."""
    marked: bool
    """It is in backticks, or is called."""
    proper: bool
    """It has a capital that the start of a sentence doesn't explain."""

    @property
    def qualified(self) -> bool:
        return "." in self.name

    @property
    def distinctive(self) -> bool:
        """No word of English is spelled this way."""
        return self.qualified or bool(_SPELLED_AS_CODE.search(self.name))


def located(body: str) -> list[tuple[str, str]]:
    """Each `path:Symbol`."""
    return list(dict.fromkeys(_POINTER.findall(body)))


def files(body: str) -> list[str]:
    """The words that could be paths."""
    words = (word.rstrip(".") for word in _FILE.findall(body))
    return list(dict.fromkeys(w for w in words if "." in w or "/" in w or w.endswith("file")))


def mentions(body: str) -> list[Mention]:
    """The names that stand without a path and aren't plainly prose."""
    prose = _POINTER.sub(lambda found: "file" if _has_path(found) else found[0], body)
    found = []
    for match in _MENTION.finditer(prose):
        before, after = prose[max(0, match.start() - 2) : match.start()], prose[match.end() :][:1]
        mention = Mention(
            re.sub("::|#", ".", match[0]),
            marked=after == "(" or (before.endswith("`") and after == "`"),
            proper=match[0][0].isupper() and bool(re.fullmatch(r"[\w,] ", before)),
        )
        if mention.marked or mention.proper or mention.distinctive:
            found.append(mention)
    return list(dict.fromkeys(found))


def _has_path(pointer: re.Match[str]) -> bool:
    """`Cart::total` and `Cart#total` are spelled like pointers, and are names."""
    return "." in pointer["path"] or "/" in pointer["path"]


MAX_CANDIDATE_FILES = 40
"""A name that occurs in more files than this is too common to look for."""

TYPO_LIKENESS = 0.8
"""By difflib's ratio, `totl` is this close to `total`, and `old_total` is not."""

Named = tuple[str, str]
"""A path, and the qualified name of a definition in it."""


def anchor(
    project: Project, typed: Sequence[Pointer | str], body: str, *, optional: bool = False
) -> tuple[Dep, ...]:
    deps = []
    for place, pointer in enumerate(typed):
        try:
            deps.append(resolve(project, Pointer.of(pointer)))
        except Unfit as problem:
            raise refusal(f"deps[{place}]", str(problem)) from None
    deps += _resolvable(project, (Pointer(*pointer) for pointer in located(body)))
    named_files = _resolvable(project, map(Pointer, files(body)))
    deps += _mentioned(project, body, deps, named_files)
    # A file that is only mentioned would make the note stale at every change, so it comes last.
    deps = deps or named_files
    narrowed = {dep.path for dep in deps if dep.symbol}
    kept = tuple(dict.fromkeys(dep for dep in deps if dep.symbol or dep.path not in narrowed))
    if not (kept or optional):
        hint = "name the code that the note rests on in `deps`, or in the body as path:Symbol"
        raise refusal("deps", "the note names no code that jouet can find", hint)
    if len(kept) > MAX_DEPS:
        raise refusal("body", f"it makes {len(kept)} deps, and the limit is {MAX_DEPS}")
    return kept


def resolve(project: Project, pointer: Pointer) -> Dep:
    """The dep that `pointer` means, with today's hash. Raises `Unfit`."""
    path, symbol = project.file(pointer.path), pointer.symbol
    outline = project.code.outline(path)
    if outline is None:
        raise Unfit(f"{path} is too large or can't be read")
    if not symbol:
        return Dep(path, None, (outline.hash,))
    if not language_of(path):
        if symbol.encode() not in (project.code.data(path) or b""):
            raise Unfit(f"{path} doesn't mention {symbol}")
        return Dep(path, None, (outline.hash,))
    match outline.find(symbol):
        case []:
            near = difflib.get_close_matches(symbol, outline.definitions, n=1)
            raise Unfit(f"{path} doesn't define {symbol}" + "".join(f"; try {n}" for n in near))
        case [found]:
            return Dep(path, found.name, (found.hash,))
        case several:
            names = some([found.name for found in several])
            raise Unfit(f"{symbol} is ambiguous in {path}: it may be {names}")


def refuse_mistyped(project: Project, note: Note, *, excused: str = "") -> None:
    """Refuse a `path:Symbol` that is very likely a typo, unless the text `excused` has it too.

    A note may well name a line, a local variable or a definition that is gone. So the word must be
    missing from the file and close to a definition there, and the note must rest on none of those.
    """
    allowed = located(excused)
    anchored = {dep.path for dep in note.deps if dep.symbol}
    for typed, symbol in (each for each in located(note.body) if each not in allowed):
        with suppress(Unfit):
            path = project.file(typed)
            if path in anchored or not language_of(path) or _LINE.fullmatch(symbol):
                continue
            word = re.split(r"::|[.#]", symbol)[-1]
            if re.search(rf"(?<!\w){re.escape(word)}(?!\w)", project.code.text(path) or ""):
                continue
            if difflib.get_close_matches(word, _names(project, path), cutoff=TYPO_LIKENESS):
                hint = "if the name is right, write it without the path"
                raise refusal("body", no_such_symbol(project, path, symbol), hint)


def no_such_symbol(project: Project, path: str, symbol: str) -> str:
    near = difflib.get_close_matches(symbol, _names(project, path), n=1)
    return f"no `{symbol}` in {path}" + "".join(f"; did you mean `{name}`?" for name in near)


def _names(project: Project, path: str) -> list[str]:
    """The names that a file defines, with and without their owners."""
    outline = project.code.outline(path)
    names = list(outline.definitions) if outline else []
    return names + [name.rpartition(".")[2] for name in names]


def _resolvable(project: Project, wanted: Iterable[Pointer]) -> list[Dep]:
    found = []
    for pointer in wanted:
        with suppress(Unfit):
            if not pointer.symbol or _may_define(project, pointer):
                found.append(resolve(project, pointer))
    return found


def _may_define(project: Project, pointer: Pointer) -> bool:
    """This spares a body's misses the search for a near name, which nobody would read."""
    path = project.file(pointer.path)
    return not language_of(path) or bool(_defined(project, [path], pointer.symbol or ""))


def _mentioned(project: Project, body: str, deps: list[Dep], named: list[Dep]) -> list[Dep]:
    near = list(dict.fromkeys(dep.path for dep in deps + named))
    whole = [dep.path for dep in deps if not dep.symbol]
    known = [(dep.path, dep.symbol) for dep in deps if dep.symbol]
    file_names = {dep.path.rpartition("/")[2] for dep in named}
    places = []
    for mention in mentions(body):
        if mention.name not in file_names:
            searches = _searches(project, mention, near, whole)
            found = next(filter(None, searches), [])
            if len(found) == 1:
                places += found
    # A class that is named beside its methods is their setting, and any other method would
    # make the note stale.
    owners = {(path, name[: dot.start()]) for path, name in known + places for dot in _dots(name)}
    return _resolvable(project, (Pointer(*place) for place in places if place not in owners))


def _dots(name: str) -> Iterator[re.Match[str]]:
    return re.finditer(r"\.", name)


def _searches(
    project: Project, mention: Mention, near: list[str], whole: list[str]
) -> Iterator[list[Named]]:
    """Where the name is defined, the likeliest files first. The more it looks like prose, the
    less far we look."""
    if not (mention.marked or mention.qualified):
        yield _defined(project, whole, mention.name)
        return
    yield _defined(project, near, mention.name)
    for dot in _dots(mention.name):
        module, name = mention.name[: dot.start()], mention.name[dot.end() :]
        if len(paths := project.modules(module)) <= MAX_CANDIDATE_FILES:
            yield [place for place in _defined(project, paths, name) if place[1] == name]
    of_an_instance = mention.qualified and mention.name.islower()
    if not of_an_instance and (mention.distinctive or mention.name[0].isupper() or not near):
        candidates = project.mentioning(mention.name.split("."))
        if len(candidates) <= MAX_CANDIDATE_FILES:
            yield _defined(project, sorted(candidates), mention.name)


def _defined(project: Project, paths: Iterable[str], name: str) -> list[Named]:
    outlines = ((path, project.code.outline(path)) for path in dict.fromkeys(paths))
    return [(path, one.name) for path, outline in outlines if outline for one in outline.find(name)]
