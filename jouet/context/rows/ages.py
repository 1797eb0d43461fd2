"""Since when each section of a file has read as it does now."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from jouet.caller import Caller
from jouet.context import sections
from jouet.context.keeping import Kept
from jouet.context.sections import Section
from jouet.sessions.cache import fingerprint

MOST_VERSIONS = 50


def of(caller: Caller, path: Path, present: Sequence[Section], enough: float) -> dict[str, float]:
    """By title, the earliest time that can be shown. Nothing before `enough` is looked for.

    The file's own time proves the least. Its commits, and earlier surveys, may prove more.
    """
    store = Kept(caller, dict[int, float], "ages", path)
    remembered, written = store.get() or {}, path.stat().st_mtime
    ages = {key: min(written, remembered.get(key, written)) for key in map(_key, present)}
    unbroken = {key for key, age in ages.items() if age > enough}
    for at, text in _versions(caller, path) if unbroken else ():
        unbroken &= set(map(_key, sections.split(text)))
        ages |= {key: min(ages[key], at) for key in unbroken}
        if not unbroken or at <= enough:
            break
    if ages != remembered:
        store.put(ages)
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
