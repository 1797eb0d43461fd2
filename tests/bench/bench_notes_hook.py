"""Each round is a new session that really gets a note."""

import itertools
import json
import os
import random
import shlex
import sys
from datetime import UTC, datetime

from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.hook import install
from jouet.learning import background
from jouet.notes import store
from jouet.notes.code import Code
from jouet.notes.record import Dep, Note, Source
from tests.bench.timing import command, ratio
from tests.support.hooks import Session, listening_worker
from tests.support.repos import Repo

TARGETS = {300: 2, 10_000: 3}
NOTES_PER_FILE = 20
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
COMMON = "request error config file cache handler value test client path option retry parse build"


def vocabulary(rng):
    """Words to draw from, of which a few are in most notes, as in real ones."""
    words = COMMON.split() + ["".join(rng.choices(SYLLABLES, k=3)) for _ in range(8000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(5, len(words) + 5)))
    return lambda k: rng.choices(words, cum_weights=weights, k=k), words[2000:]


def fill(repo, count):
    """Store `count` notes, and return a prompt for each with the id that it should get."""
    rng = random.Random(count)
    draw, rare = vocabulary(rng)
    topics = [rng.sample(rare, 3) for _ in range(count)]
    places = [(f"src/m{n // NOTES_PER_FILE}.py", "_".join(t)) for n, t in enumerate(topics)]
    files = {}
    for path, name in places:
        body = f"    return {draw(1)[0]}({', '.join(draw(4))})\n"
        files[path] = f"{files.get(path, '')}def {name}():\n{body}\n\n"
    repo.commit(files)

    caller = Caller(repo.path, dict(os.environ), os.getpid())
    code, now, notes, prompts = Code(caller), datetime.now(UTC), {}, []
    for topic, (path, name) in zip(topics, places, strict=True):
        id, about = f"{rng.getrandbits(40):010x}", " ".join(topic)
        body = f"{path}:{name} decides the {about}. {' '.join(draw(50))}."
        deps = (Dep(path, name, (code.hash(path, name),)),)
        fields = (f"How the {about} is handled", body, deps, Source("agent"), 0.8, now, now, now)
        notes[id] = Note(id, "map", *fields, answers=(f"Where is the {about} decided?",))
        prompts.append((f"Fix the error in how the {about} is handled, and add a test", id))
    code.save()
    store.change(Checkout.of(caller), lambda _: notes, "Add notes")
    return rng.sample(prompts, 100)


def prompting(repo, prompts):
    turns, sessions = itertools.cycle(prompts), itertools.count()
    hook = ("sh", "-c", install.command("claude", "prompt"))

    def prompt():
        text, id = next(turns)
        payload = Session(repo, f"{repo.path.name}-{next(sessions)}").payload(prompt=text)
        said = json.loads(command(*hook, cwd=repo, stdin=payload.encode())().stdout)
        assert id in said["hookSpecificOutput"]["additionalContext"]

    return prompt


def measure(folder):
    python = command("sh", "-c", shlex.join([sys.executable, "-c", "pass"]), cwd=folder)
    for count, target in TARGETS.items():
        repo = Repo.init(folder / f"repo-{count}")
        os.environ["JOUET_LEARN"] = "1"
        background.take_turn(Caller(repo.path, os.environ, os.getpid()))  # Nothing is due.
        prompt = prompting(repo, fill(repo, count))
        prompt()
        listening_worker()
        name = f"prompt hook, {count:,} notes / python -c pass"
        yield ratio(name, prompt, python, target=target, rounds=80)
