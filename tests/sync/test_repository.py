from datetime import timedelta

import pytest

from jouet.snapshots import store
from tests.support.work import shell
from tests.sync.machines import RULE, state_refs

TOKEN = "ghp_" + "aB3dE6gH9" * 4


def test_with_nothing_set_up_each_command_names_the_next(laptop):
    for command in ([], ["status"], ["enable"]):
        assert "jouet sync init URL" in laptop.jouet("sync", *command, code=4).err


def test_nothing_leaves_before_enable_or_after_disable(laptop, personal, origin):
    laptop.jouet("sync", "init", personal.path)
    laptop.store("notes", "a")
    laptop.jouet("sync")
    assert state_refs(personal) == []

    said = laptop.jouet("sync", "enable", "--id", "app").out
    assert "refs/jouet/repos/app/" in said
    assert str(personal.path) in said
    laptop.jouet("sync", "disable")
    laptop.jouet("sync")

    assert state_refs(personal) == state_refs(origin) == []


def test_a_team_gets_notes_alone_and_the_personal_repository_everything(laptop, personal, origin):
    laptop.jouet("sync", "init", personal.path)
    laptop.jouet("sync", "enable", "--id", "app")
    laptop.jouet("sync", "enable", "--remote", "origin")
    laptop.store("notes", "a")
    laptop.store("from-the-future", "b", unknown=[1])
    laptop.hand_off({"new.py": "work\n"})
    (saved,) = laptop.checkout.snapshots().list()

    laptop.jouet("sync")

    assert state_refs(origin) == ["refs/jouet/notes"]
    names = ("from-the-future", "handoffs", "notes", f"snapshots/{saved.id}")
    assert state_refs(personal) == [f"refs/jouet/repos/app/{name}" for name in names]

    laptop.jouet("sync", "enable", "--remote", "origin", "--with", "handoffs", "wind")
    laptop.jouet("sync")
    assert state_refs(origin) == [f"refs/jouet/{name}" for name in names[1:]]


def test_a_teammate_needs_no_personal_repository(laptop, desktop):
    laptop.store("notes", "a", claim="true")
    for machine in (laptop, desktop):
        machine.jouet("sync", "enable", "--remote", "origin")
        machine.jouet("sync")

    assert desktop.stored("notes") == {"a": {"claim": "true"}}


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        (["--remote", "nowhere"], 3, "it has origin"),
        (["--remote", "origin", "--with", "handofs"], 2, "no collection handofs"),
        (["--with", "handoffs"], 2, "--remote"),
        (["--remote", "origin", "--id", "app"], 2, "--id"),
        (["--id", "../up"], 2, "can't be a repository's id"),
    ],
)
def test_a_mistaken_enable_enables_nothing(laptop, args, code, cause):
    assert cause in laptop.jouet("sync", "enable", *args, code=code).err
    assert not (laptop.repo / ".git/jouet/sync.json").exists()


def test_the_id_is_pinned_and_no_credentials_are_shown(laptop, personal):
    laptop.join(personal.path)
    pinned = (laptop.repo / ".git/jouet/sync.json").read_text()
    laptop.repo.git("remote", "set-url", "origin", "https://me:hunter2@example.invalid/moved")

    laptop.jouet("sync", "enable")

    assert (laptop.repo / ".git/jouet/sync.json").read_text() == pinned
    assert "to https://example.invalid/moved" in (
        laptop.jouet("sync", "enable", "--remote", "origin").out
    )


def test_state_puts_none_of_the_projects_objects_on_a_remote(laptop, personal, origin):
    laptop.join(personal.path)
    laptop.jouet("sync", "enable", "--remote", "origin", "--with", "handoffs")
    laptop.repo.git("config", "push.followTags", "true")
    laptop.repo.git("config", "remote.origin.mirror", "true")
    private = laptop.repo.commit({"private.txt": "not pushed yet\n"})
    laptop.repo.git("tag", "-am", "Private", "v1")
    laptop.hand_off({"private.txt": "edited\n"})

    laptop.jouet("sync")

    for remote in (personal, origin):
        assert any("/snapshots/" in ref for ref in state_refs(remote))
        for name in (private, f"{private}^{{tree}}", f"{private}:private.txt", "v1"):
            remote.git("cat-file", "-e", laptop.repo.git("rev-parse", name), code=1)
        remote.fsck()


def test_only_a_handoffs_snapshot_travels_and_never_with_a_secret(laptop, desktop, personal):
    laptop.join(personal.path)
    laptop.repo.write({"rescued.py": "discarded\n"})
    store.save(laptop.checkout, label="discard-work", keep_for=timedelta(days=1))
    laptop.hand_off({"deploy.env": f"GITHUB_TOKEN={TOKEN}\n"})

    first = laptop.jouet("sync", code=1).out
    laptop.jouet("sync", code=1)  # A first sync gives the handoffs a new history to read.
    laptop.env["PYTHONPROFILEIMPORTTIME"] = "1"
    idle = laptop.jouet("sync", code=1)

    for said in (first, idle.out):
        assert "holds a secret in deploy.env" in said
        assert TOKEN not in said
    assert "dulwich" not in idle.err
    assert "pygit2" not in idle.err
    assert [ref.rpartition("/")[2] for ref in state_refs(personal)] == ["handoffs"]
    desktop.join(personal.path)
    desktop.jouet("sync")
    assert "no snapshot" in desktop.jouet("pickup", "--restore", code=3).err


@pytest.mark.parametrize(
    ("attributes", "setup"),
    [
        (".gitattributes", "true"),
        (".gitattributes", "git add vault"),
        (".gitattributes", "git add vault; git commit -qm vault; echo more >>vault/plan"),
        ("vault/.gitattributes", "true"),
        (".git/info/attributes", "true"),
        ("../attributes", "git config core.attributesFile $PWD/../attributes"),
    ],
)
def test_a_file_that_git_would_encrypt_is_withheld_and_named(laptop, origin, attributes, setup):
    laptop.repo.git("config", "filter.crypt.clean", "tr a-z b-za")
    laptop.repo.write({attributes: "plan filter=crypt\n", "vault/plan": "plain words\n"})
    shell(laptop.repo, setup)
    laptop.jouet("sync", "enable", "--remote", "origin", "--with", "handoffs")
    laptop.hand_off({})
    laptop.repo.write({attributes: ""})

    assert "vault/plan" in laptop.jouet("sync", code=1).out
    assert "plain words" not in origin.git("cat-file", "--batch-all-objects", "--batch")


def test_status_and_dry_run_say_what_would_move_and_move_nothing(laptop, desktop, personal):
    for machine in (laptop, desktop):
        machine.join(personal.path)
    desktop.store("notes", "theirs")
    desktop.config.write({"rules/no-publish.toml": RULE})
    desktop.jouet("sync")
    laptop.store("notes", "ours")
    before = [side.git("for-each-ref") for side in (laptop.repo, personal)]

    for command in ("status", "--dry-run"):
        said = laptop.jouet("sync", command).out
        assert "would pull rules/no-publish.toml" in said
        assert "(notes): would pull 1 change and push 1 change" in said

    assert [side.git("for-each-ref") for side in (laptop.repo, personal)] == before
    assert not (laptop.config / "rules/no-publish.toml").exists()


def test_one_remotes_failure_does_not_stop_the_other(laptop, personal, origin):
    laptop.join(personal.path)
    laptop.jouet("sync", "enable", "--remote", "origin")
    laptop.store("notes", "a")
    personal.path.rename(personal.path.with_name("gone"))

    (failure,) = laptop.jouet("sync", "--json", code=5).json["failures"]

    assert str(personal.path) in failure["message"]
    assert state_refs(origin) == ["refs/jouet/notes"]


def test_a_damaged_opt_in_sends_no_state_and_rules_still_travel(laptop, personal):
    laptop.join(personal.path)
    laptop.repo.write({".git/jouet/sync.json": "{"})
    laptop.config.write({"rules/no-publish.toml": RULE})

    said = laptop.jouet("sync", code=1)

    assert "sync.json is damaged" in said.err
    assert "pushed rules/no-publish.toml" in said.out
    laptop.jouet("sync", "disable")
    laptop.jouet("sync", "enable")


def test_a_record_changed_on_both_sides_is_named(laptop, desktop):
    for machine, claim, code in ((laptop, "one", 0), (desktop, "other", 1)):
        machine.jouet("sync", "enable", "--remote", "origin")
        machine.store("notes", "disputed", claim=claim)
        said = machine.jouet("sync", code=code).out

    assert "disputed" in said
    assert {note["claim"] for note in desktop.stored("notes").values()} == {"one", "other"}


def test_a_shallow_clone_syncs_and_stays_shallow(laptop, desktop, repo, origin):
    repo.commit()
    repo.git("push", origin.path, "main")
    shallow = origin.clone("laptop/shallow", "--depth=1")
    desktop.store("notes", "a")
    desktop.jouet("sync", "enable", "--remote", "origin")
    desktop.jouet("sync")
    laptop.jouet("sync", "enable", "--remote", "origin", "--with", "handoffs", cwd=shallow)
    laptop.jouet("handoff", "--no-pr", cwd=shallow)

    laptop.jouet("sync", cwd=shallow)

    assert state_refs(origin) == ["refs/jouet/handoffs", "refs/jouet/notes"]
    assert "refs/jouet/notes" in state_refs(shallow)
    assert shallow.git("rev-list", "--count", "HEAD") == "1"
