"""Make a row for each section of an instruction file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.places import Worktree
from jouet.base.redact import redact
from jouet.base.text import shorten, unicode
from jouet.context.rows import call_terms
from jouet.context.rows.call_terms import PromptTerms
from jouet.context.waste import Carrier, Row, Tally, judge, key_of
from jouet.edits import instruction_sections
from jouet.edits.instruction_sections import Section
from jouet.sessions.store import Cached, fingerprint

MOST_VERSIONS = 50


def _ages(
    caller: Caller, path: Path, present: Sequence[Section], enough: float
) -> dict[str, float]:
    """By title, since when each is unchanged. Nothing before `enough` is looked for.

    The file's own time proves the least. Its commits, and earlier surveys, may prove more.
    """
    cache = Cached(caller, dict[int, float], "ages", path)
    remembered, written = cache.get() or {}, path.stat().st_mtime
    ages = {key: min(written, remembered.get(key, written)) for key in map(_key, present)}
    unbroken = {key for key, age in ages.items() if age > enough}
    for at, text in _versions(caller, path) if unbroken else ():
        unbroken &= set(map(_key, instruction_sections.split(text)))
        ages |= {key: min(ages[key], at) for key in unbroken}
        if not unbroken or at <= enough:
            break
    if ages != remembered:
        cache.put(ages)
    return {section.title: ages[_key(section)] for section in present}


def _key(section: Section) -> int:
    return fingerprint(" ".join(section.text.split()))


def _versions(caller: Caller, path: Path) -> Iterator[tuple[float, str]]:
    """The newest first."""
    import gitstate

    with suppress(gitstate.GitStateError):
        repository = gitstate.Repository.find(path.parent, caller.env).offline()
        if not repository.worktree or not path.is_relative_to(repository.worktree):
            return
        name = path.relative_to(repository.worktree)
        walk = ("rev-list", "--timestamp", "--first-parent", f"--max-count={MOST_VERSIONS}")
        for line in repository.git(*walk, "HEAD", "--", f":(literal){name}").decode().splitlines():
            at, commit = line.split()
            blob = repository.git("cat-file", "blob", f"{commit}:{name}")
            yield float(at), blob.decode(errors="replace")


TOKENS_PER_CHARACTER = 0.25
LONGEST_ABOUT = 120


def rows(
    caller: Caller,
    path: Path,
    tally: Tally,
    terms: Mapping[Path, list[PromptTerms]],
    *,
    since: float,
    project: Path | None,
) -> Iterator[Row]:
    present = instruction_sections.split(files.read_text(path))
    named = {section.title: call_terms.in_section(section.text) for section in present}
    readers = [one for one in tally.carriers if one.session.path in terms]
    oldest = min((one.session.started for one in readers), default=float("inf"))
    unchanged_since = _ages(caller, path, present, oldest)
    uses = _uses(named, readers, terms, since)
    worktree = Worktree.around(path.parent)
    shared = project is not None and not path.is_relative_to(project.resolve())
    for section in present:
        row = _sized(section, path, worktree, tally)
        found = named[section.title]
        if found.forbids:
            yield replace(
                row, why="it forbids something, and a transcript can't show that it helped"
            )
        elif not found.targets and not found.identifiers:
            yield replace(row, why="it names no command, path or identifier to look for")
        else:
            age = unchanged_since[section.title]
            evidence = [
                Carrier(one.session, one.prompts, min(used[section.title], one.prompts))
                for one, used in zip(readers, uses, strict=True)
                if one.session.started >= age
            ]
            row = judge(row, evidence, _objection(found, shared=shared))
            if row.sessions_lacking and age > oldest:
                row = replace(row, why=f"{row.why}, since it changed")
            if row.needed != 0:
                yield row
            elif doubt := _doubt(found):
                unknown = replace(row, needed=None, wasted=0, wasted_cost=None)
                yield replace(unknown, suggested=False, why=doubt)
            else:
                # What was never needed can go, and the rest is better kept in fewer words.
                yield replace(row, actions=("remove", "shorten"))


def _doubt(found: call_terms.Named) -> str:
    """Say why a section may matter although sessions don't touch what it names."""
    if found.orders:
        return "it gives an order, which the agent may be ignoring"
    return "" if found.english else "it may be a rule: jouet can judge only English sentences"


def _objection(found: call_terms.Named, *, shared: bool) -> str:
    if doubt := _doubt(found):
        return doubt
    if not found.targets:
        return "it names only identifiers, which edits may have used"
    return "other repositories may read it too; --all judges it" if shared else ""


def _sized(section: Section, path: Path, worktree: Worktree | None, tally: Tally) -> Row:
    density = tally.tokens / tally.characters if tally.characters else TOKENS_PER_CHARACTER
    size = max(round(len(section.text) * density), 1)
    window = size * tally.prompts
    lines = section.text.splitlines()
    body = " ".join(" ".join(lines[section.text.startswith("#") :]).split())
    return Row(
        key_of("section", unicode(path), section.title),
        "section",
        section.title,
        project=unicode(worktree.root) if worktree else None,
        path=unicode(path),
        about=shorten(redact(body), LONGEST_ABOUT),
        per_prompt=size,
        prompts=tally.prompts,
        window=window,
        cost=None if tally.cost is None else tally.cost * window / (tally.tokens or 1),
        estimated=not tally.exact or not tally.prompts,
        actions=("shorten", "remove"),
    )


def _uses(
    named: Mapping[str, call_terms.Named],
    readers: list[Carrier],
    terms: Mapping[Path, list[PromptTerms]],
    since: float,
) -> list[defaultdict[str, int]]:
    """For each reader, in how many prompts it acted on each section."""
    titles = defaultdict(set)
    for title, found in named.items():
        for term in found.targets | found.identifiers:
            titles[term].add(title)
    wanted, seen, uses = set(titles), set(), []
    for reader in readers:
        uses.append(defaultdict[str, int](int))
        for prompt in terms[reader.session.path]:
            if prompt.at >= since and prompt.key not in seen:
                seen.add(prompt.key)
                hits = wanted.intersection(prompt.terms)
                for title in {title for term in hits for title in titles[term]}:
                    uses[-1][title] += 1
    return uses
