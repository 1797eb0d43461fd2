import os


def test_dirty_work_moves_to_a_new_worktree(repo, jouet, drift):
    old = repo.add_worktree("feature")
    old.write({"README.md": "staged\n"})
    old.git("add", "README.md")
    old.write({"README.md": "staged\r\nand more", "run.sh": b"\0\xff"})
    (old / "run.sh").chmod(0o755)
    (old / "link").symlink_to("README.md")
    (old / "src/app.py").unlink()
    status = old.git("status", "--porcelain=v2")
    jouet("handoff", "--with-changes", cwd=old)
    repo.remove_worktree(old)
    repo.git("gc", "--prune=now")
    new = repo.add_worktree("feature", at="new")

    assert list(drift("--restore", cwd=new)) == ["worktree"]

    assert new.git("status", "--porcelain=v2") == status
    assert (new / "README.md").read_bytes() == b"staged\r\nand more"
    assert (new / "run.sh").read_bytes() == b"\0\xff"
    assert os.access(new / "run.sh", os.X_OK)
    assert os.readlink(new / "link") == "README.md"
    repo.fsck()


def test_a_restore_merges_with_later_commits(repo, jouet):
    repo.commit({"list": "a\nb\nc\nd\ne\n"})
    other = repo.add_worktree("other")
    repo.write({"list": "A\nb\nc\nd\ne\n"})
    jouet("handoff", "--with-changes")
    other.commit({"list": "a\nb\nc\nd\nE\n"})

    picked = jouet("pickup", "--from", "main", "--restore", cwd=other, code=1)

    assert "Merged with changes here: list." in picked.out
    assert (other / "list").read_text() == "A\nb\nc\nd\nE\n"


def test_a_restore_that_would_overwrite_changes_nothing(repo, jouet):
    other = repo.add_worktree("other")
    repo.write({"README.md": "mine\n", "new.txt": ""})
    jouet("handoff", "--with-changes")
    other.write({"README.md": "theirs\n"})

    refused = jouet("pickup", "--from", "main", "--restore", cwd=other, code=4)

    assert "README.md" in refused.err
    assert (other / "README.md").read_text() == "theirs\n"
    assert not (other / "new.txt").exists()


def test_there_is_nothing_to_restore_without_saved_changes(jouet):
    jouet("handoff")

    assert "saved no changes" in jouet("pickup", "--restore", code=3).err


def test_work_past_the_size_limit_is_named(repo, jouet):
    repo.write({"big.bin": bytes(2 << 20)})

    refused = jouet("handoff", "--with-changes", env={"JOUET_SNAPSHOTS_MAX_MB": "1"}, code=4)

    assert "big.bin" in refused.err
    assert repo.git("for-each-ref", "refs/jouet") == ""


def test_a_nested_repository_is_reported_as_not_saved(repo, jouet):
    repo.clone("repo/vendor")

    assert "changes not saved: vendor" in jouet("handoff", "--with-changes").out


def test_changes_outlive_the_file_that_named_them(repo, jouet):
    repo.write({"new.txt": "work"})
    jouet("handoff", "-o", "handoff.md", "--with-changes")
    printed = jouet("handoff", "-o", "handoff.md", "--with-changes").out
    repo.git("clean", "--force")

    jouet(*printed.split(": `jouet ")[1].split("`")[0].split())

    assert repo.git("status", "--short") == "?? new.txt"


def test_a_later_handoff_does_not_hide_saved_work(repo, jouet):
    repo.write({"new.txt": "work"})
    saver = jouet("handoff", "--with-changes", "--json").json["handoff"]["id"]
    jouet("handoff", "--stop-changes")
    jouet("handoff")
    assert "See also" not in jouet("pickup").out
    repo.git("clean", "--force")

    assert f"--from {saver} --restore" in jouet("pickup", code=1).out
    assert f"--from {saver} --restore" in jouet("pickup", "--restore", code=3).err


def test_one_branchs_work_is_not_restored_onto_another_by_accident(repo, jouet):
    repo.write({"new.txt": "work"})
    jouet("handoff", "--with-changes")
    repo.git("clean", "--force")
    other = repo.add_worktree("other")
    theirs = jouet("handoff", "--json", cwd=other).json["handoff"]["id"]
    repo.remove_worktree(other)
    repo.git("switch", "other")

    assert f"--from {theirs}" in jouet("pickup", code=1).out
    assert "saved its changes on main" in jouet("pickup", "--restore", code=4).err
    assert not (repo / "new.txt").exists()
