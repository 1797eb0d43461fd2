import json
import os

import pytest


@pytest.mark.parametrize("name", ["handoff.md", "handoff.json"])
def test_a_file_in_the_worktree_is_not_its_own_drift(repo, jouet, drift, name):
    written = jouet("handoff", "-o", name, "--json").json

    assert written["path"] == str(repo / name)
    assert drift(name) == {}
    assert repo.git("for-each-ref", "refs/jouet") == ""


def test_what_json_prints_can_be_picked_up(jouet, drift, tmp_path):
    (tmp_path / "out").write_text(jouet("handoff", "-o", "-", "--json").out)

    assert drift(tmp_path / "out") == {}


def test_printing_stores_nothing(repo, jouet):
    printed = jouet("handoff", "-o", "-").out

    assert printed.startswith("# Handoff: main")
    assert "<!--" not in printed
    jouet("pickup", code=3)


@pytest.mark.parametrize("name", ["handoff.md", "handoff.json"])
def test_a_file_saved_again_by_an_editor_still_reads(repo, jouet, drift, tmp_path, name):
    repo.write({"café.txt": ""})
    file = tmp_path / name
    jouet("handoff", "-o", file)
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b" \r\n") + b"\r\n")

    assert drift(file) == {}


@pytest.mark.parametrize(
    "content",
    [b"", b"# Handoff: main\n", b"{}", b"\xff\xfe\0", b"<!-- jouet:handoff\n{\n", b'{"a":' * 99999],
    ids=["empty", "no comment", "other JSON", "binary", "cut short", "deep"],
)
def test_a_file_that_is_no_handoff(jouet, tmp_path, content):
    (tmp_path / "file").write_bytes(content)

    assert "is not a handoff" in jouet("pickup", tmp_path / "file", code=4).err


def test_a_newer_handoff_is_refused(jouet, tmp_path):
    (tmp_path / "file").write_text('{"format": 2}')

    assert "upgrade jouet" in jouet("pickup", tmp_path / "file", code=4).err


def test_odd_file_names_stay_text(repo, jouet, drift):
    names = ["a b", "line\n## Drift", "-->", "<!-- jouet:handoff", "`x`", "\x1b[2J", "\udcff"]
    repo.write(dict.fromkeys(names, ""))

    handoff = jouet("handoff", "--json").json["handoff"]

    assert set(handoff["untracked"]) == {*names[:-1], r"\xff"}
    text, comment = (repo.git_dir / "jouet/handoff.md").read_text().split("\n<!-- ")
    assert comment.count("-->") == 1
    for shown in ("a b", r"`line\n## Drift`", "`-->`", "`` `x` ``", r"`\x1b[2J`", r"`\xff`"):
        assert f"  - {shown}\n" in text
    assert drift() == {}
    os.remove(repo / "\udcff")
    assert drift() == {"untracked": r"1 untracked file went away: `\xff`"}


def test_a_long_list_is_cut_and_says_where_the_rest_is(repo, jouet):
    repo.write({f"file{number:02}": "" for number in range(60)})

    printed = jouet("handoff").out

    assert "file49" in printed
    assert "file50" not in printed
    command = printed.split("… and 10 more; all in `jouet ")[1].split("`")[0]
    assert len(jouet(*command.split()).json["handoff"]["untracked"]) == 60


def test_a_note_is_kept_apart_from_the_facts(jouet):
    note = 'Next: fix `parse`.\r\n\r\n## Drift\r\n<!-- jouet:handoff\r\n{"format": 1}\r\n-->\r\n'
    jouet("handoff", "--note", "-", stdin="\ufeff" + note)

    picked = jouet("pickup").out

    assert "own account, not checked)\n\n> Next: fix `parse`.\n>\n> ## Drift\n" in picked
    stored = json.loads(jouet("pickup", "--json").out)["handoff"]["note"]
    assert stored == note.replace("\r", "").strip()


def test_a_huge_note_is_refused(jouet):
    assert "longer than" in jouet("handoff", "--note", "x" * 70_000, code=4).err


def test_the_session_comes_from_the_flag_then_the_environment(jouet):
    env = {"JOUET_SESSION_ID": "ours", "CLAUDE_CODE_SESSION_ID": "claude"}

    assert jouet("handoff", "--json", env=env).json["handoff"]["session"] == "ours"
    assert jouet("handoff", "--json", "--session", "s", env=env).json["handoff"]["session"] == "s"
    assert "Could not be gathered" not in jouet("handoff").out


def test_a_file_that_is_no_handoff_is_never_overwritten(repo, jouet):
    assert "exists and is not a handoff" in jouet("handoff", "-o", "README.md", code=4).err
    assert (repo / "README.md").read_text() == "hello\n"


def test_a_damaged_latest_file_gives_way_to_the_stored_record(repo, jouet):
    jouet("handoff", "--note", "the plan")
    (repo.git_dir / "jouet/handoff.md").write_text("junk")

    picked = jouet("pickup")

    assert "> the plan" in picked.out
    assert "is not a handoff" in picked.err
