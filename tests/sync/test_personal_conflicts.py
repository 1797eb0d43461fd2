"""Two machines change one file."""

import codecs
import tomllib
from pathlib import Path

import pytest

from jouet.base.errors import NotFound, Precondition
from jouet.sync import conflicts
from jouet.sync.personal_repository import ConfigReport
from tests.sync.test_personal import FILE, Machine, pair, rule

ONE, TWO, THREE = rule("one"), rule("two"), rule("three")
SCRIPTED = '[[rule]]\nname = "s"\nwhy = "w"\nscript = """\nlocal t = [[\n[[rule\n]]\n"""\n'


def edit_both(tmp_path, path, base, at_desk, at_laptop):
    desk, laptop, hub = pair(tmp_path, {path: base})
    for machine, text in ((desk, at_desk), (laptop, at_laptop)):
        (machine.folder / path).unlink() if text is None else machine.write({path: text})
    desk.sync()
    return desk, laptop, hub


MERGES = {
    "adjacent lines": (
        FILE,
        ONE,
        rule("one", "A."),
        rule("one", why="B."),
        rule("one", "A.", "B."),
    ),
    "each appends a rule": (FILE, ONE, ONE + TWO, ONE + THREE, ONE + TWO + THREE),
    "one removes, one appends": (FILE, ONE + TWO, ONE, ONE + TWO + THREE, ONE + THREE),
    "one renames, one edits": (
        FILE,
        ONE,
        ONE.replace('"one"', '"uno"'),
        rule("one", "B."),
        rule("one", "B.").replace('"one"', '"uno"'),
    ),
    "one reorders, one edits": (
        FILE,
        ONE + TWO,
        TWO + ONE,
        rule("one", "B.") + TWO,
        TWO + rule("one", "B."),
    ),
    "lines of a routine": ("routines/a.md", "a\n\nb\n", "A\n\nb\n", "a\n\nB\n", "A\n\nB\n"),
    "after a long string": (FILE, SCRIPTED, SCRIPTED + ONE, SCRIPTED + TWO, SCRIPTED + ONE + TWO),
    "each appends a setting": (
        "config.toml",
        "[hooks]\n",
        "[hooks]\n# Slow.\nworker = false # For now.\n[handoff]\nauto = false\n",
        "[hooks]\nledger = false",
        "[hooks]\n# Slow.\nworker = false # For now.\nledger = false\n[handoff]\nauto = false\n",
    ),
    "each disables a rule": (
        "config.toml",
        '[rules]\ndisabled = ["a"]\n',
        '[rules]\ndisabled = ["a", "b"]\n',
        '[rules]\ndisabled = ["a", "c"] # Noisy.\n',
        '[rules]\ndisabled = ["a", "c", "b"] # Noisy.\n',
    ),
}


@pytest.mark.parametrize("case", MERGES)
def test_edits_to_different_parts_merge(tmp_path, case):
    path, *versions, merged = MERGES[case]
    desk, laptop, _ = edit_both(tmp_path, path, *versions)

    assert laptop.sync() == ConfigReport(pulled=(path,), pushed=(path,))
    desk.sync()
    assert desk.files == laptop.files == {path: merged}


def test_a_file_saved_on_windows_merges_and_keeps_its_line_ends(tmp_path):
    def windows(text):
        return codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()

    _, laptop, _ = edit_both(tmp_path, FILE, ONE, ONE + TWO, windows(rule("one", "Né.")))
    laptop.sync()
    assert (laptop.folder / FILE).read_bytes() == windows(rule("one", "Né.") + TWO)


CLASHES = {
    "one key": (ONE, rule("one", "A."), rule("one", "B.")),
    "removed there": (ONE, None, rule("one", "B.")),
    "removed here": (ONE, rule("one", "A."), None),
    "a rule removed and edited": (ONE + TWO, ONE, ONE + rule("two", "B.")),
    "one name twice": (ONE + THREE, rule("two", "A.") + ONE + THREE, ONE + THREE + TWO),
    "would not load": (
        SCRIPTED + '[rule.match]\ntool = "shell"\n',
        SCRIPTED,
        SCRIPTED.partition("script")[0] + '[rule.match]\ntool = "shell"\n',
    ),
}


@pytest.mark.parametrize("choice", ["ours", "theirs"])
@pytest.mark.parametrize("case", CLASHES)
def test_a_conflict_keeps_both_versions_until_it_is_settled(tmp_path, case, choice):
    _, theirs, ours = CLASHES[case]
    desk, laptop, _ = edit_both(tmp_path, FILE, *CLASHES[case])
    laptop.write({"routines/a.md": "x"})

    assert laptop.sync() == ConfigReport(pushed=("routines/a.md",), conflicts=(FILE,))
    assert desk.sync() == ConfigReport(pulled=("routines/a.md",))
    assert laptop.sync() == ConfigReport(conflicts=(FILE,))
    assert (laptop.files.get(FILE), desk.files.get(FILE)) == (ours, theirs)

    conflicts.resolve(laptop.caller, "mine", choice)
    assert not laptop.sync().conflicts
    desk.sync()
    assert desk.files == laptop.files
    assert desk.files.get(FILE) == (ours if choice == "ours" else theirs)


def test_a_conflict_is_settled_by_editing_its_draft(tmp_path):
    desk, laptop, _ = edit_both(tmp_path, FILE, *CLASHES["one key"])
    laptop.sync()
    (conflict,) = conflicts.describe(laptop.caller)
    draft = Path(conflict.draft)
    assert '-message = "B."\n+message = "A."' in conflict.diff

    marked = draft.read_text()
    for text, why in {marked: "not been edited", marked + "#": "markers", "[[": "load"}.items():
        draft.write_text(text)
        with pytest.raises(Precondition, match=why):
            conflicts.resolve(laptop.caller, FILE, "edited")
    with pytest.raises(NotFound, match="not in conflict"):
        conflicts.resolve(laptop.caller, "other", "ours")
    assert laptop.files == {FILE: rule("one", "B.")}

    draft.write_text(rule("one", "Both."))
    conflicts.resolve(laptop.caller, None, "edited")
    laptop.sync()
    desk.sync()
    assert desk.files == {FILE: rule("one", "Both.")}


def test_the_command_lists_conflicts_and_takes_an_edit_made_in_place(tmp_path, jouet):
    _, laptop, _ = edit_both(tmp_path, FILE, *CLASHES["one key"])
    laptop.sync()

    assert '+message = "A."' in jouet("sync", "resolve", env=laptop.env).out
    jouet("sync", "resolve", "--ours", "--theirs", env=laptop.env, code=2)
    laptop.write({FILE: rule("one", "Both.")})
    assert laptop.sync().conflicts == (FILE,)
    jouet("sync", "resolve", laptop.folder / FILE, "--edited", env=laptop.env)
    assert laptop.sync() == ConfigReport(pushed=(FILE,))


def test_a_third_machine_goes_on_past_a_conflict(tmp_path):
    desk, laptop, hub = edit_both(tmp_path, FILE, *CLASHES["one key"])
    laptop.sync()
    server = Machine(tmp_path / "server")
    server.join(hub)
    server.write({FILE: rule("one", "A.") + TWO})
    server.sync()
    assert laptop.sync().conflicts == (FILE,)

    laptop.write({FILE: rule("one", "A.", "Agreed.")})
    assert not laptop.sync().conflicts
    desk.sync()
    assert desk.files == {FILE: rule("one", "A.", "Agreed.") + TWO}


def test_an_emptied_remote_does_not_settle_a_conflict(tmp_path):
    desk, laptop, hub = edit_both(tmp_path, FILE, *CLASHES["one key"])
    laptop.sync()
    hub.git("update-ref", "-d", "refs/heads/main")

    assert laptop.sync().conflicts == (FILE,)
    desk.sync()
    assert tomllib.loads(desk.files[FILE])["rule"][0]["message"] == "A."


def test_a_rule_in_conflict_keeps_its_script(tmp_path):
    text = '[[rule]]\nname = "s"\nwhy = "w"\nscript = "s.lua"\n'
    desk, laptop, _ = pair(tmp_path, {FILE: text, "rules/s.lua": "return false\n"})
    for path in desk.files:
        (desk.folder / path).unlink()
    desk.sync()
    laptop.write({FILE: text + "# Still wanted.\n"})

    assert laptop.sync().conflicts == (FILE, "rules/s.lua")
    conflicts.resolve(laptop.caller, FILE, "theirs")
    assert laptop.sync() == ConfigReport(pulled=("rules/s.lua",), removed=("rules/s.lua",))
