import pytest

from gitstate import Damaged, NewerFormat
from tests.gitstate.stories import REF, collection, edit_by_hand, put, stored_paths


def loose_file(repo, name):
    id = repo.git("rev-parse", name)
    path = repo / f".git/objects/{id[:2]}/{id[2:]}"
    path.chmod(0o644)
    return path


def test_a_newer_format_is_refused_and_never_rewritten(repo, notes):
    put(notes, a="one")
    edit_by_hand(repo, {"format": "2\n"})
    other = collection(repo, "other")
    put(other, b="two")
    before = repo.git("for-each-ref")

    for attempt in (
        notes.read,
        lambda: put(notes, a="two"),
        lambda: list(notes.history()),
        lambda: notes.merge(other.ref),
        lambda: other.merge(REF),
        lambda: collection(repo, "empty").merge(REF),
    ):
        with pytest.raises(NewerFormat, match=f"{REF} has format 2; this version knows 1"):
            attempt()

    assert repo.git("for-each-ref") == before


@pytest.mark.parametrize("content", [b'"cut sh', b"", b"42", b'"\xff"', b"[" * 5000], ids=range(5))
def test_a_damaged_record_is_named_while_the_rest_reads_and_writes(repo, notes, content):
    put(notes, good="fine", bad="for now")
    edit_by_hand(repo, {stored_paths(repo)["bad"]: content})

    found, [complaint] = put(notes, new="too").readable()

    assert found == {"good": "fine", "new": "too"}
    assert complaint.startswith("record bad is damaged")
    with pytest.raises(Damaged, match="record bad"):
        notes.read()["bad"]
    assert put(notes, bad=None).readable() == (found, [])


@pytest.mark.parametrize(
    "harm",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"not an object"),
        lambda path: path.write_bytes(path.read_bytes()[:12]),
    ],
    ids=["missing", "empty", "garbage", "cut short"],
)
@pytest.mark.parametrize("lost", ["record", "shard"])
def test_a_lost_object_costs_only_what_it_held(repo, notes, harm, lost):
    put(notes, good="fine", bad="for now")
    path = stored_paths(repo)["bad"]
    harm(loose_file(repo, f"{REF}:{path if lost == 'record' else path.rpartition('/')[0]}"))

    found, [complaint] = notes.read().readable()

    assert found == {"good": "fine"}
    assert ("record bad" if lost == "record" else f"shard {path.split('/')[1]}") in complaint


@pytest.mark.parametrize("suffix", ["pack", "idx"])
@pytest.mark.parametrize("kept", [0, 8, 100])
def test_a_pack_cut_short_is_reported_as_damage(repo, notes, suffix, kept):
    put(notes, a="one")
    repo.git("gc")
    [path] = repo.git_dir.glob(f"objects/pack/*.{suffix}")
    path.chmod(0o644)
    path.write_bytes(path.read_bytes()[:kept])

    with pytest.raises(Damaged):
        notes.read()


def test_a_misfiled_record_is_named(repo, notes):
    put(notes, good="fine")
    edit_by_hand(repo, {"records/00/stray.json": '"lost"'})

    assert notes.read().readable() == (
        {"good": "fine"},
        ["record stray is damaged: it is not where its id belongs"],
    )


@pytest.mark.parametrize("content", ["", "nonsense\n", "1" * 40 + "\n"])
def test_a_broken_ref_is_not_taken_for_an_empty_collection(repo, notes, content):
    put(notes, a="one")
    (repo.git_dir / REF).write_text(content)

    for attempt in (notes.read, lambda: put(notes, b="two"), lambda: list(notes.history())):
        with pytest.raises(Damaged):
            attempt()

    assert (repo.git_dir / REF).read_text() == content


def test_what_is_no_collection_is_neither_read_nor_merged(notes):
    for use in (notes.read, notes.merge):
        with pytest.raises(Damaged, match="main is not a collection"):
            use("main")
        with pytest.raises(Damaged, match="absent names nothing"):
            use("absent")

    assert notes.read().commit is None
