"""Each round is a new session that really gets a note."""

import itertools
import json
import os
import random
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime
from unittest import mock

from jouet.base import socket_servers
from jouet.base.caller import Caller
from jouet.base.locks import take_turn
from jouet.notes import semantic, store
from jouet.notes.code import Code
from jouet.notes.index import Index
from jouet.notes.record import Dep, Note, Source
from jouet.notes.semantic import client, model
from jouet.store.checkout import Checkout
from tests.bench import SCALE
from tests.bench.timing import command, ratio
from tests.support.hooks import Session, eventually, installed_command, listening_worker
from tests.support.repos import Repo
from tests.support.sandbox import PROJECT

FEW, MANY = 300 * SCALE, 10_000 * SCALE
MODEL = PROJECT / ".tools/model"
WITH_MODEL = {"JOUET_NOTES_MODEL_FOLDER": str(MODEL)}
MEANING_TARGET = 3
NOTES_PER_FILE = 20
# Among more notes the gate wants more evidence, so a prompt names the function too.
MOST_FOUND_BY_WORDS = 10_000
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
        where = f" in {name}" if count > MOST_FOUND_BY_WORDS else ""
        prompts.append((f"Fix the error in how the {about} is handled{where}, and add a test", id))
    code.save()
    store.change(Checkout.of(caller), lambda _: notes, "Add notes")
    return rng.sample(prompts, 100)


def prompting(repo, prompts):
    turns, sessions = itertools.cycle(prompts), itertools.count()
    hook = ("sh", "-c", installed_command("claude", "prompt"))

    def prompt():
        text, id = next(turns)
        payload = Session(repo, f"{repo.path.name}-{next(sessions)}").payload(prompt=text)
        said = json.loads(command(*hook, cwd=repo, stdin=payload.encode())().stdout)
        assert id in said["hookSpecificOutput"]["additionalContext"]

    return prompt


def ready(folder, count):
    repo = Repo.init(folder / f"repo-{count}")
    stamp = repo.git_dir / "jouet/learning.turn"
    take_turn(Caller(repo.path, os.environ, os.getpid()), stamp, 0)  # Nothing is due.
    prompt = prompting(repo, fill(repo, count))
    prompt()
    listening_worker()
    return repo, prompt


def wait_for_the_model(caller):
    """Hooks rank by words until it has read every note."""
    with Index.open(caller) as index:
        eventually(lambda: semantic.similar(caller, index, COMMON, patient=True), seconds=FEW)


def measure(folder):
    python = command("sh", "-c", shlex.join([sys.executable, "-c", "pass"]), cwd=folder)
    os.environ["JOUET_LEARN"] = "1"

    def against_python(notes, prompt, target):
        name = f"prompt hook, {notes} / python -c pass"
        return ratio(name, prompt, python, target=target, rounds=80)

    repo, among_few = ready(folder, FEW)
    yield against_python(f"{FEW:,} notes", among_few, 1.2)
    if (MODEL / model.WEIGHTS).exists() and model.has_extra():
        caller = Caller(repo.path, os.environ | WITH_MODEL, os.getpid())
        with ExitStack() as stack:
            stack.callback(socket_servers.stop, client.address(caller))
            # Each of these two keeps a core busy for minutes at a large scale.
            loading = stack.enter_context(ThreadPoolExecutor()).submit(wait_for_the_model, caller)
            _, among_many = ready(folder, MANY)
            loading.result()
            stack.enter_context(mock.patch.dict(os.environ, WITH_MODEL))
            yield against_python(f"{FEW:,} notes and the model", among_few, MEANING_TARGET)
    else:
        print(f"skipped the prompt hook with the model: it needs the extra, and a copy in {MODEL}")
        _, among_many = ready(folder, MANY)
    yield against_python(f"{MANY:,} notes", among_many, 3)
