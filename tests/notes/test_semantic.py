"""Ranking by meaning, through the real model and its real process."""

import os
import shutil
import signal
import sys
from pathlib import Path

import psutil
import pytest

from jouet.base import socket_servers
from jouet.hook import client as hook_client
from jouet.notes import semantic, serving, store
from jouet.notes.index import Index
from jouet.notes.semantic import client, model, model_files
from tests.support.hooks import eventually
from tests.support.notes import add_note, caller_in, checkout_of, sample_project
from tests.support.sandbox import PROJECT, run

MODEL = Path(os.environ.get("JOUET_TEST_MODEL") or PROJECT / ".tools/model").absolute()
needs_model = pytest.mark.skipif(
    not (model.has_extra() and (MODEL / model.WEIGHTS).exists()), reason="needs the model"
)
needs_extra = pytest.mark.skipif(not model.has_extra(), reason="needs the semantic extra")
PRICE = "the price at checkout is a cent off"


@pytest.fixture
def caller(repo):
    return caller_in(sample_project(repo), JOUET_NOTES_MODEL_FOLDER=str(MODEL))


def nearest(caller, request, patient=True):
    with Index.open(caller) as index:
        if meaning := semantic.similar(caller, index, request, patient=patient):
            notes = index.by_rows(meaning.nearest)
            return [notes[row].id for row in meaning.nearest]
    return None


def process(caller):
    return psutil.Process(socket_servers.pid(client.address(caller)))


@needs_model
def test_notes_are_found_by_meaning_as_they_come_and_go(repo, caller):
    totals = add_note(repo)
    assert nearest(caller, PRICE, patient=False) is None  # This starts the process.
    assert eventually(lambda: nearest(caller, PRICE, patient=False)) == [totals.id]

    retry = add_note(repo, "Failed requests are sent again", "Only once.", ["web/client.ts"])
    assert nearest(caller, PRICE) == [totals.id, retry.id]
    assert nearest(caller, "why do we hit the server twice?") == [retry.id, totals.id]
    assert nearest(caller, "\udcff\0" + "log line\n" * 100_000)

    body = "Tax is added to the net amount, then the total is rounded."
    twin = add_note(repo, "A total is rounded only once", body, ["shop/tax.py:tax_rate"])
    with Index.open(caller) as index:
        (pair,) = semantic.pairs(caller, index, 0.8)
    assert {pair.first, pair.second} == {totals.id, twin.id}

    store.change(checkout_of(repo), lambda _: {totals.id: None, twin.id: None}, "remove")
    assert nearest(caller, PRICE) == [retry.id]


@needs_model
def test_a_suspended_process_and_damaged_vectors_change_only_the_ranking(repo, caller):
    note = add_note(repo)
    alone = semantic.embed(caller, ["a text"])
    (cache,) = (caller.places.cache / "vectors").iterdir()
    cache.write_bytes(b"rubbish" * 1000)
    assert semantic.embed(caller, ["a much longer neighbour", "a text"])[1:] == alone

    suspended = process(caller)
    suspended.send_signal(signal.SIGSTOP)
    eventually(lambda: suspended.status() == "stopped")
    assert nearest(caller, PRICE, patient=False) is None
    assert nearest(caller, PRICE) == [note.id]
    assert process(caller).pid != suspended.pid


@needs_model
def test_removing_ends_the_process_and_spares_the_users_own_folder(caller):
    status = model_files.status(caller)
    assert status.ready and status.verified

    assert model_files.remove(caller) == [caller.places.cache / "vectors"]

    eventually(lambda: psutil.Process(status.pid).status() == "zombie")
    assert (MODEL / model.WEIGHTS).exists()


@needs_extra
def test_a_model_that_cannot_be_loaded_says_so_and_is_not_started_over(repo, home):
    (home / "mine/onnx").mkdir(parents=True)
    for name in model.SHA256:
        (home / "mine" / name).write_text("not a model")
    caller = caller_in(repo, JOUET_NOTES_MODEL_FOLDER="~/mine")

    assert "can't be loaded" in model_files.status(caller).problem
    first = process(caller)
    assert nearest(caller, PRICE) is None
    assert process(caller) == first


def test_an_idle_process_leaves_with_its_socket(tmp_path):
    address = tmp_path / "run/socket"
    script = f"from {client.SERVER} import serve; serve('none', 'none', {str(address)!r}, 0.05)"
    lock = tmp_path / "lock"
    lock.touch()
    run("sh", "-c", '"$0" -c "$1" < "$2"', sys.executable, script, lock, cwd=tmp_path)
    assert not address.exists()


@pytest.mark.parametrize(
    "env", [{}, {"JOUET_NOTES_MODEL_FOLDER": str(MODEL), "JOUET_NOTES_SEMANTIC": "off"}]
)
def test_nothing_starts_without_a_model_or_when_it_is_off(repo, env):
    assert nearest(caller_in(repo, **env), PRICE) is None
    assert socket_servers.addresses(os.environ) == []


@needs_model
def test_nothing_listens_in_a_folder_that_others_can_enter(caller):
    folder = Path(socket_servers.folder(caller.env))
    assert str(folder) == hook_client.folder(caller.env)
    folder.mkdir()
    folder.chmod(0o755)

    assert "not private" in model_files.status(caller).problem
    assert not any(folder.iterdir())


def test_asking_loads_nothing_heavy(repo):
    script = "import sys, jouet.notes.semantic; print(*sys.modules)"
    loaded = run(sys.executable, "-c", script, cwd=repo).out.split()
    assert {*model.EXTRA, "subprocess", "socket", "psutil"}.isdisjoint(loaded)


@needs_model
def test_the_nearest_note_is_a_fallback_only_if_that_is_switched_on(repo, caller):
    note = add_note(repo, "Horses sleep in the stable", "They get hay.", ["Makefile"])
    request = "where do ponies spend the night"
    assert serving.orient(caller, request, via="command").miss == "no_match"

    on = caller_in(repo, JOUET_NOTES_MODEL_FOLDER=str(MODEL), JOUET_NOTES_DENSE_FALLBACK="1")
    assert [found.id for found in serving.orient(on, request, via="command").notes] == [note.id]
    assert serving.orient(on, "bake a sourdough loaf", via="command").notes == ()


@needs_model
def test_notes_are_served_while_the_cross_encoder_is_missing(repo, home):
    ignore = shutil.ignore_patterns(model.RERANKER.subfolder)
    folder = shutil.copytree(MODEL, home / "model", ignore=ignore)
    caller = caller_in(repo, JOUET_NOTES_MODEL_FOLDER=str(folder), JOUET_NOTES_RERANK="1")
    add_note(sample_project(repo))

    assert "there is no cross-encoder" in model_files.status(caller).reranker_problem
    assert serving.orient(caller, "is Cart.total rounded once", via="command").notes


@needs_model
@pytest.mark.skipif(not (MODEL / "reranker").exists(), reason="needs the cross-encoder")
def test_the_cross_encoder_gives_the_scores_that_its_makers_publish(caller):
    people = "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82"
    texts = [f"{people} square kilometers.", "Berlin is well known for its museums."]

    scores = client.ask(caller, 60, "rerank", "How many people live in Berlin?", texts)

    assert scores == pytest.approx([8.607, -4.320], abs=0.01)
