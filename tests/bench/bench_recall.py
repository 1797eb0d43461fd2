import itertools
import json
import os
import shutil
from pathlib import Path

from msgspec.structs import replace

from jouet.base.caller import Caller
from jouet.recall import data_folder, repositories
from jouet.recall.record import key_of
from jouet.recall.store import Store
from tests.bench import CORPUS, SCALE, history
from tests.bench.timing import Figure, command, fewer, growing, peak_memory, ratio
from tests.support.repos import Repo

HISTORY_BYTES = 500_000_000 * SCALE
SESSIONS = 5000 * SCALE
QUESTIONS = ("why do the tests fail after the rebase onto main", "credential helper retry")


def size_of(folder, pattern):
    return sum(path.stat().st_size for path in Path(folder).rglob(pattern) if path.is_file())


def measure(folder):
    if not CORPUS:
        print("skipped recall: `make bench CORPUS=FOLDER` names a home folder with transcripts")
        return
    home, repo = Path(os.environ["HOME"]), Repo.init(folder / "repo")
    repo.commit({"README.md": "hello\n"})
    caller = Caller(repo.path, dict(os.environ), os.getpid())
    search = ("jouet", "recall", "--all", "rebase")

    def afresh(*argv):
        def first():
            for kept in (caller.places.cache, data_folder(caller)):
                shutil.rmtree(kept, ignore_errors=True)
            if argv:
                command(*argv, cwd=repo)()

        return first

    # Copies would pack into almost nothing, so the size is that of the corpus itself.
    for path in Path(CORPUS).glob("**/*.jsonl"):
        history.append(home / path.relative_to(CORPUS), path.read_bytes())
    afresh(*search)()
    store = Store(caller)
    store.private.pack()
    share = 100 * size_of(data_folder(caller), "*") / size_of(home, "*.jsonl")
    yield Figure("what recall keeps, packed / the transcripts", share, 3, "%")
    sessions = [one for id in store.tips() for one in store.collection(id).read().values()]

    remove_transcripts(home)
    history.fill(home, CORPUS, HISTORY_BYTES)
    name, audit = f"first indexing of {history.megabytes(HISTORY_BYTES)}", afresh("jouet", "audit")
    yield ratio(f"{name} / first audit", afresh(*search), audit, target=2, rounds=1)
    afresh()()
    yield peak_memory(f"{name}, peak memory", *search, cwd=repo, target=150)

    remove_transcripts(home)
    afresh()()
    remember_copies(caller, sessions)
    version = command("jouet", "--version", cwd=repo)
    for question in QUESTIONS:
        assert json.loads(command("jouet", "recall", question, "--json", cwd=repo)().stdout)["hits"]
        name = f"{len(question.split())} words among {SESSIONS:,} sessions / jouet --version"
        query = command("jouet", "recall", question, cwd=repo)
        yield ratio(name, query, version, target=growing(2), rounds=fewer(21))


def remove_transcripts(home):
    for agent in (".claude", ".codex"):
        shutil.rmtree(home / agent, ignore_errors=True)


def remember_copies(caller, sessions):
    """All in one repository, and each at a time of its own, so that none passes for a fork."""
    id = repositories.ids(caller, caller.worktree.common_dir)[-1]
    copies = {}
    for number, one in zip(range(SESSIONS), itertools.cycle(sessions)):
        turns = tuple(replace(turn, at=turn.at + number) for turn in one.turns)
        copies[key_of(f"s{number}")] = replace(one, id=f"s{number}", turns=turns)
    with Store.writing(caller, 0) as store:
        store.collection(id).update(lambda _: copies, "Remember copies")
