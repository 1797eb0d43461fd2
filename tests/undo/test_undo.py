"""Taking turns back."""

import os
import time

import pytest

from jouet.base.errors import NotFound, Precondition
from jouet.snapshots.turns import history
from tests.support.repos import Repo
from tests.support.work import checkout
from tests.undo.turns import Agent, by_hand, faults, files, state, turns, undo

LINES = "".join(f"line {n}\n" for n in range(12))


def paths(changes):
    return [file.path for file in changes]


def test_a_turn_is_undone_exactly_and_the_undo_too(repo, agent):
    repo.commit({".gitignore": ".env*\nlocal/\n", "run.sh": "x\n", "old.txt": "o\n", "f": "f\n"})
    repo.write({".env": "A=1\n", "scratch/a/b.py": "b\n", "local/db": "d\n", "staged": "1\n"})
    by_hand(repo, "git add staged; echo 2 >> staged; chmod 600 .env old.txt; ln -s f link")
    by_hand(repo, "echo odd > $'caf\\xe9 \\n.txt'; echo i > intent; git add -N intent")
    before = state(repo)

    with agent.turn():
        agent.write("src/app.py", "print(2)\n")
        agent.run("sed -i s/hello/bye/ README.md && rm -r scratch local old.txt caf* intent")
        agent.run("mv .env .env.old; chmod +x run.sh; ln -sf run.sh link; git add -A")
        agent.run("rm f; mkdir f; python3 -c \"open('f/made', 'w').write('m')\"")
    after = state(repo)

    assert not turns(repo)[0].unexplained and not turns(repo)[0].not_saved
    done = undo(repo)
    assert state(repo) == before
    undo(repo, done.id)
    assert state(repo) == after
    undo(repo)
    assert state(repo) == before
    assert not faults() and not checkout(repo).private_store.damage()


def test_a_turn_that_changes_nothing_leaves_nothing(repo, agent):
    repo.write({"draft": "mine\n"})
    with agent.turn():
        agent.run("git status; cat draft | grep m > /dev/null")
        assert not (repo.git_dir / "jouet").exists()
        agent.run("python3 -c pass; touch draft")

    assert not [path for path in (repo.git_dir / "jouet").rglob("*") if path.is_file()]


def test_later_changes_are_merged_or_stop_the_whole_undo(repo, agent):
    repo.commit({"a": LINES})
    with agent.turn():
        agent.write("a", LINES.replace("line 0", "agent"))
        agent.write("new", "new\n")
    by_hand(repo, "echo mine >> a; echo more >> new")
    now, id = state(repo), turns(repo)[0].id

    with pytest.raises(Precondition, match=r"in the way: new$"):
        undo(repo)
    assert state(repo) == now and len(turns(repo)) == 1

    assert undo(repo, id, "a").merged == ("a",)
    assert (repo / "a").read_text() == LINES + "mine\n"
    assert turns(repo)[1].remarks == ["partly undone"]


def test_undoing_again_walks_back_and_the_agent_hears_once(repo, agent):
    for text in ("one", "two"):
        with agent.turn(f"Write {text}"):
            agent.write("README.md", text)

    undo(repo)
    assert (repo / "README.md").read_text() == "one"
    undo(repo)
    assert (repo / "README.md").read_text() == "hello\n"
    with pytest.raises(NotFound):
        undo(repo)

    assert Agent(repo, "other").hook("prompt", prompt="Hi") is None
    assert 'request "Write two", in README.md' in agent.hook("prompt", prompt="Go on")
    assert agent.hook("prompt", prompt="Go on") is None


def test_what_the_person_changes_during_the_turn_is_kept(repo, agent):
    repo.commit(dict.fromkeys(("first", "last", "docs/gone"), LINES))
    with agent.turn():
        agent.run("python3 -c \"open('made', 'w')\"")
        by_hand(repo, "echo mine > notes; echo mine >> first; rm docs/gone")
        agent.run("echo agent >> first; echo agent >> last")
        with agent.call("Bash", command="echo x > named"):
            by_hand(repo, "echo x > named; echo mine > meanwhile")
        by_hand(repo, "echo mine >> last; git add notes")

    [turn] = turns(repo)
    assert paths(turn.unexplained) == ["docs/gone", "first", "last", "meanwhile", "notes"]
    assert undo(repo).restored == ("made", "named")
    [recorded] = history.agent_turns(checkout(repo))
    assert list(history.edits(checkout(repo), recorded)) == [
        ("made", None, b""),
        ("named", None, b"x\n"),
    ]

    undo(repo, turn.id, "last")
    assert (repo / "last").read_text() == LINES


def test_two_sessions_in_one_worktree_each_get_their_own_changes(repo, agent):
    other = Agent(repo, "session-2")
    with agent.turn("First"), other.turn("Second"), agent.call("Bash", command="./generate"):
        by_hand(repo, "echo 1 > generated")
        other.write("theirs", "2\n")
        with other.call("Bash", command="./other"):
            by_hand(repo, "echo ? > either")

    second, first = turns(repo)
    assert (paths(first.files), paths(first.unexplained)) == (["generated"], ["either", "theirs"])
    assert (paths(second.files), paths(second.unexplained)) == (["theirs"], ["either"])


@pytest.mark.parametrize("next_prompt", [False, True])
def test_an_interrupted_turn_is_undone_without_what_came_after(repo, agent, next_prompt):
    agent.hook("prompt", prompt="Start")
    agent.run("rm README.md")
    agent.hook("pre-tool", tool_name="Bash", tool_input={"command": "make"}, tool_use_id="cut")
    by_hand(repo, "echo mine > notes")
    if next_prompt:
        agent.hook("prompt", prompt="Stop that")

    [turn] = turns(repo)
    assert (turn.request, turn.unfinished) == ("Start", True)
    assert undo(repo).restored == ("README.md",)
    assert repo.git("status", "--short") == "?? notes"
    assert [each.remarks[:1] for each in turns(repo)] == [[], ["undone"]]


def test_commits_stay_and_the_command_for_them_gives_the_exact_state(repo, agent):
    repo.write({"draft": "mine\n"})
    before, start = state(repo), repo.git("rev-parse", "HEAD")
    with agent.turn():
        agent.run("echo new > README.md; git rm -q src/app.py; git add -A; git commit -qm work")
    end = repo.git("rev-parse", "HEAD")

    done = undo(repo)

    assert repo.git("rev-parse", "HEAD") == end
    assert done.git_command == f"git reset --soft {start[:12]}"
    by_hand(repo, done.git_command)
    assert state(repo) == before


@pytest.mark.parametrize(
    ("command", "cause", "instead"),
    [
        ("git switch -q side", "switched from main to side", "git switch main"),
        ("git pull -q --ff-only . side", "`git pull`", "git reset --keep"),
        ("git merge -q --no-ff --no-commit side", "merge is in progress", "git merge --abort"),
    ],
)
def test_a_turn_that_brought_in_other_commits_is_refused(repo, agent, command, cause, instead):
    by_hand(repo, "git switch -qc side; echo s > s; git add s; git commit -qm s; git switch -q -")
    with agent.turn():
        agent.run(f"{command}; echo x > README.md")
    now = state(repo)

    with pytest.raises(Precondition, match=cause) as refused:
        undo(repo)

    assert instead in refused.value.hint and state(repo) == now


@pytest.mark.parametrize(
    ("command", "back"),
    [
        ("git switch -q side", "git switch -q main"),
        ("git pull -q . side", "git reset -q --keep @~"),
    ],
)
def test_once_git_has_gone_back_the_turns_own_files_are_undone(repo, agent, command, back):
    by_hand(repo, "git switch -qc side; echo s > s; git add s; git commit -qm s; git switch -q -")
    before = state(repo)
    with agent.turn():
        agent.run(f"{command}; echo x > README.md; echo n > new")
    by_hand(repo, back)

    assert undo(repo).git_command is None
    assert state(repo) == before


@pytest.mark.parametrize("work", ["true", "echo more >> s; git commit -qam work"])
def test_going_back_with_git_does_not_expose_an_older_turn(repo, agent, work):
    by_hand(repo, "git switch -qc side; echo s > s; git add s; git commit -qm s; git switch -q -")
    with agent.turn():
        agent.write("older", "older\n")
    with agent.turn():
        agent.run(f"git switch -q side; {work}")
    by_hand(repo, "git switch -q main")

    with pytest.raises(Precondition, match=turns(repo)[0].id) as refused:
        undo(repo)

    assert "git switch" not in refused.value.hint and (repo.path / "older").exists()


def test_what_was_committed_on_another_branch_is_left_to_undo_there(repo, agent):
    before = files(repo)
    with agent.turn():
        agent.run("git switch -qc feat; echo f > f; git add f; git commit -qm f; echo l > loose")
    by_hand(repo, "git switch -q main")

    assert undo(repo).restored == ("loose",)
    with pytest.raises(Precondition) as refused:
        undo(repo)
    assert "git switch feat" in refused.value.hint

    by_hand(repo, "git switch -q feat")
    assert undo(repo).restored == ("f",) and files(repo) == before


def test_a_deleted_file_may_be_named_like_an_id(repo, agent, jouet):
    repo.commit({"cafe": "c\n", "db/schema": "s\n"})
    with agent.turn():
        agent.run("rm -r cafe db README.md")

    assert "Put back: cafe\n" in jouet("undo", "cafe", "--yes").out
    assert "Put back: db/schema\n" in jouet("undo", "db", "--yes").out
    assert "there is no turn face" in jouet("undo", "face", code=3).err


def test_a_turn_that_starts_a_branch_is_undone(repo, agent, jouet):
    before = state(repo)
    with agent.turn():
        agent.run("git checkout -qb feature/x; echo x > README.md; echo p > promo.py")

    by_path = jouet("undo", "promo.py", "--yes").out
    by_prefix = jouet("undo", turns(repo)[-1].id[:4], "--yes").out
    again = jouet("undo", turns(repo)[-1].id, ".", "--yes").out

    assert "Deleted: promo.py" in by_path and "Put back" not in by_path
    assert "Put back: README.md" in by_prefix and "git switch main" in by_prefix
    assert "Already as before" in again and "takes this undo back" not in again
    assert state(repo) == before and repo.git("branch", "--show-current") == "feature/x"


def test_a_damaged_turn_is_named(repo, agent, jouet):
    for text in "ab":
        with agent.turn():
            agent.write("README.md", text)
    damaged, sound = turns(repo)
    (ref,) = (repo.path / ".git").rglob(f"turns/{damaged.id}")
    ref.write_text("garbage\n")

    listed = jouet("undo", "--list", "--all")

    assert damaged.id in listed.err and sound.id in listed.out and str(repo.path) in listed.out
    assert "damaged" in jouet("undo", damaged.id, code=4).err


def test_changing_what_is_ignored_deletes_nothing(repo, agent):
    repo.commit({".gitignore": "private/\n"})
    repo.write({"private/key": "k\n", "notes": "n\n"})
    before = state(repo)
    with agent.turn():
        agent.write(".gitignore", "notes\n")

    assert undo(repo).restored == (".gitignore",)
    assert state(repo) == before


def test_files_past_the_limit_are_named_and_left(repo):
    repo.commit({".gitignore": "*.db\nnode_modules\n"})
    repo.write({"big": "x" * 2**21, "big.db": "x" * 2**21, "node_modules/a/b.js": "b", "s": "s"})
    by_hand(repo, "cp big idle")
    with Agent(repo, JOUET_SNAPSHOTS_MAX_MB="1").turn() as agent:
        agent.run("rm -r big.db node_modules s; echo 1 > big")

    assert turns(repo)[0].not_saved == ("big", "big.db")
    assert undo(repo).restored == ("s",)
    assert (repo / "big").read_text() == "1\n"


def test_a_checkpoint_over_its_budget_leaves_a_gap_that_stops_the_undo(repo, agent):
    with agent.turn():
        agent.write("first", "1")
    with Agent(repo, JOUET_UNDO_TIMEOUT_MS="1").turn() as hurried:
        hurried.write("second", "2")
        hurried.env = agent.env

    assert "undo.timeout_ms" in turns(repo)[0].gap
    with pytest.raises(Precondition, match="has no checkpoint"):
        undo(repo)
    assert undo(repo, turns(repo)[1].id).restored == ("first",)


def test_filtered_files_come_back_as_they_were_on_disk(repo, agent):
    repo.git("config", "filter.big.clean", "base64")
    repo.git("config", "filter.big.smudge", "base64 -d")
    repo.commit({".gitattributes": "*.bin filter=big\n*.txt text\n", "a.bin": "A", "b.bin": "B"})
    by_hand(repo, "printf 'x\\r\\n' > dos.txt; git add dos.txt; git commit -qm dos")
    before = state(repo)
    with agent.turn():
        agent.run("rm a.bin dos.txt; python3 -c \"open('b.bin', 'w').write('new')\"")

    undo(repo)

    assert state(repo) == before


def test_a_sparse_checkout_stays_sparse(repo, agent):
    repo.commit({"other/file": "o\n"})
    repo.git("sparse-checkout", "set", "src")
    before = state(repo)
    with agent.turn():
        agent.write("src/app.py", "new\n")
    done = undo(repo)
    assert state(repo) == before

    by_hand(repo, "git status; git sparse-checkout set other")
    with pytest.raises(Precondition, match="sparse checkout"):
        undo(repo, done.id)


def test_a_submodule_has_its_own_turn(repo, agent):
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", repo.clone("lib").path, "lib")
    repo.commit()
    before = files(repo)
    with agent.turn():
        agent.write("lib/README.md", "changed\n")

    with pytest.raises(Precondition, match="no checkpoint holds lib") as refused:
        undo(repo)
    assert "inside it" in refused.value.hint
    undo(repo / "lib")
    assert files(repo) == before


def test_the_turns_of_a_removed_worktree_can_be_written_out(repo, jouet, tmp_path):
    feature = repo.add_worktree("feature")
    feature.write({"draft": "mine\n"})
    with Agent(feature).turn() as agent:
        agent.run("rm draft")
    agent.write("more", "m")
    repo.git("worktree", "remove", "--force", feature.path)
    agent.folder = repo.path
    agent.hook("stop")

    gap, turn = jouet("undo", "--list", "--all", "--json").json["turns"]
    assert "removed" in gap["gap"] and not turns(repo)
    assert "another worktree" in jouet("undo", turn["id"], "--yes", code=4).err
    jouet("undo", turn["id"], "--to", tmp_path / "out")
    assert (tmp_path / "out/draft").read_text() == "mine\n"


def test_only_the_oldest_turns_are_dropped_for_size(repo):
    repo.write({"draft": "mine\n"})
    saved = checkout(repo).snapshots()
    now = checkout(repo).now()
    snapshot = saved.save(label="kept", now=now, keep_for=now - now)
    agent = Agent(repo, JOUET_UNDO_MAX_MB="3")
    for name in "abc":
        with agent.turn(name):
            agent.write(name, os.urandom(600_000).hex())

    assert [turn.request for turn in turns(repo)] == ["c", "b"]
    assert [each.id for each in saved.list()] == [snapshot.id]


def test_the_command_shows_asks_and_hides_secrets(repo, agent, jouet, home):
    secret = "ghp_" + "a1B2" * 9
    with agent.turn(f"Use {secret}"):
        agent.write("src/app.py", f"TOKEN = '{secret}'\n")
    id = turns(repo)[0].id

    assert "Use <redacted>\t1 file +1 -1" in jouet("undo", "--list").out
    shown = jouet("undo", code=4)
    assert "-print(1)" in shown.out and secret not in shown.out and "--yes" in shown.err
    assert "-print(1)" in jouet("undo", "--diff", "--json").json["diff"]
    assert "didn't change" in jouet("undo", id, "README.md", "--yes", code=3).err
    assert not any(secret.encode() in data for _, data in files(home).values())

    done = jouet("undo", id, "app.py", "--yes", "--json", cwd=repo / "src").json
    assert done["restored"] == ["src/app.py"] and not repo.git("status", "--short")


def test_a_turn_that_only_committed_gives_the_git_command(repo, agent):
    with agent.turn():
        agent.run("echo new > README.md; git add -A")
    with agent.turn():
        agent.run("git commit -qm work")

    with pytest.raises(Precondition, match="changed no file") as refused:
        undo(repo)
    by_hand(repo, refused.value.hint.split("`")[1])

    undo(repo)
    assert not repo.git("status", "--short")


def test_a_session_above_the_repository_and_one_before_the_first_commit(repo, tmp_path):
    new = Repo.init(tmp_path / "new", "--object-format=sha256")
    new.write({"draft": "mine\n"})
    before = state(repo), state(new)
    with Agent(tmp_path).turn() as agent:
        agent.write("repo/README.md", "new\n")
        agent.run("cd new && echo x > draft && git add draft && git commit -qm first")

    undo(repo)
    by_hand(new, undo(new).git_command)

    assert (state(repo), state(new)) == before


def test_a_call_that_waits_long_for_the_person_keeps_its_checkpoint(repo, agent):
    repo.write({"notes.txt": "mine\n"})
    with agent.turn(), agent.call("Bash", command="python generate.py"):
        for folder in (repo.git_dir / "jouet/open-turns").iterdir():
            os.utime(folder, (0, time.time() - 3 * 3600))
        Agent(repo, "another").hook("prompt", prompt="Hello")
        repo.write({"notes.txt": "generated\n"})

    undo(repo)

    assert (repo / "notes.txt").read_text() == "mine\n"


def test_a_request_is_redacted_by_the_rules_of_the_repository_that_keeps_it(repo, tmp_path):
    repo.commit({".gitleaks.toml": "[[rules]]\nid = 'acme'\nregex = 'acme-[0-9]{6}'\n"})

    with Agent(tmp_path).turn("Use acme-123456 here") as agent:
        agent.write("repo/a.txt", "a\n")

    assert [turn.request for turn in turns(repo)] == ["Use <redacted> here"]
