import os
from itertools import count

from jouet.hook import handlers, turns
from jouet.store import private_store
from tests.bench.timing import Figure, command, ratio
from tests.support.hooks import Session, installed_command, listening_worker
from tests.support.repos import Repo
from tests.support.work import checkout
from tests.undo.turns import Agent, faults
from tests.undo.turns import turns as turns_of

FILES = 50_000
TURNS = 1000


def measure(folder):
    yield from hook_costs(Repo.init(folder / "large"))
    yield store_size(Repo.init(folder / "small"))
    assert not faults()


def hook_costs(repo):
    repo.commit({f"p{n // 1000}/m{n // 50}/f{n}.py": f"x = {n}\n" for n in range(FILES)})
    repo.write({"p0/m0/f0.py": "edited\n", "p0/m0/f1.py": "edited\n", "notes.txt": "new\n"})
    Session(repo).before("ls")
    listening_worker()
    repo.git("status")
    installed, sessions = installed_command("claude", "pre-tool"), count()

    def edit(session, prefix=""):
        given = {"file_path": str(repo / "p1/m20/f1000.py"), "content": "y"}
        payload = Session(repo, session).payload(tool_name="Write", tool_input=given)
        return command("sh", "-c", prefix + installed, cwd=repo, stdin=payload.encode())()

    yield ratio(
        "a turn's first writing call / git status, 50,000 files",
        lambda: edit(f"session-{next(sessions)}"),
        command("git", "status", cwd=repo),
        target=2,
    )
    yield ratio(
        "a later writing call / the same with undo off",
        lambda: edit("session-0", "export JOUET_UNDO=1; "),
        lambda: edit("session-0", "export JOUET_UNDO=0; "),
        target=1,
        rounds=101,
    )


def store_size(repo):
    """The store is packed when it asks to be, at most once in 100 turns."""
    repo.commit({"app.py": "".join(f"value_{n} = {n}\n" for n in range(100))})
    agent, usual = Agent(repo), dict(handlers.HANDLERS)
    handlers.HANDLERS.update({"prompt": (turns.at_prompt,), "stop": (turns.end,)})
    for number in range(TURNS):
        with agent.turn(f"Set value {number} to something else, and say why it matters"):
            text = (repo / "app.py").read_text().split("\n", 1)[1]
            agent.write("app.py", f"{text}value_{number} = '{os.urandom(8).hex()}'\n")
        if number % 100 == 0 and private_store.needs_packing(checkout(repo).caller):
            private_store.pack(checkout(repo).caller)
    handlers.HANDLERS.update(usual)
    assert len(turns_of(repo)) == TURNS
    used = sum(path.lstat().st_blocks * 512 for path in (repo.git_dir / "jouet").rglob("*"))
    return Figure("1,000 turns that change one small file, on disk", used / 1e6, 20, " MB")
