import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from msgspec.structs import replace

from jouet.notes import code as code_module
from jouet.notes import index, symbols
from jouet.notes.checking import check_notes
from jouet.notes.code import Code, stamp
from jouet.notes.code_cache import CodeCache
from jouet.notes.freshness import judge
from jouet.notes.record import Dep, Retirement
from tests.support.notes import CART, TAX, add_note, caller_in, sample_project
from tests.support.verdicts import settle, verdict_on


@pytest.fixture
def note(repo):
    return add_note(sample_project(repo))


def test_only_a_change_to_the_noted_code_makes_a_note_stale(repo, note):
    cosmetic = CART.replace("        net =", "        # Before tax.\n        net  =")
    repo.write({"shop/cart.py": cosmetic.replace("amount, 2", "amount, 3")})
    assert verdict_on(repo, note) == "fresh"

    repo.write({"shop/cart.py": CART.replace("1 + tax", "1 - tax")})
    assert verdict_on(repo, note) == "stale: shop/cart.py:Cart.total (changed)"
    assert verdict_on(repo.add_worktree("other"), note) == "fresh"

    repo.write({"shop/cart.py": CART.replace("def total", "def sum")})
    assert verdict_on(repo, note) == "stale: shop/cart.py:Cart.total (symbol not found)"

    repo.write({"shop/cart.py": CART.replace("self.country)))", "self.country)))\n        = = 1")})
    assert verdict_on(repo, note) == "stale: shop/cart.py:Cart.total (unparsed)"

    repo.write({"shop/cart.py": bytes(range(256))})
    assert verdict_on(repo, note).startswith("stale")

    os.truncate(repo / "shop/cart.py", code_module.MAX_FILE_BYTES + 1)
    assert verdict_on(repo, note) == "stale: shop/cart.py:Cart.total (unreadable)"

    (repo / "shop/cart.py").unlink()
    assert verdict_on(repo, note) == "stale: shop/cart.py:Cart.total (file removed)"


def test_a_retired_note_lives_on_only_where_its_code_does(repo, note):
    outdated = replace(note, retired=Retirement(note.created_at, "the code changed"))
    wrong = replace(note, retired=Retirement(note.created_at, "never true", everywhere=True))
    assert (verdict_on(repo, outdated), verdict_on(repo, wrong)) == ("fresh", "invalid")

    repo.write({"shop/cart.py": CART.replace("1 + tax", "1 - tax")})
    assert verdict_on(repo, outdated).startswith("invalid")


def test_a_path_from_a_note_reads_nothing_outside_the_worktree(repo, note, tmp_path):
    (tmp_path / "cart.py").write_text(CART)
    (repo / "link.py").symlink_to(tmp_path / "cart.py")
    (repo / "up").symlink_to(tmp_path)
    (repo / "meta").symlink_to(".git")
    (repo / "inside.py").symlink_to("shop/cart.py")
    os.mkfifo(repo / "pipe.py")
    code = Code(caller_in(repo))

    outside = ["../cart.py", str(tmp_path / "cart.py"), "link.py", "up/cart.py"]
    for path in [*outside, ".git/config", "meta/config", "pipe.py", "shop", "", "a\0", "x" * 5000]:
        assert code.data(path) is None, path
        synced = replace(note, deps=(Dep(path, None, ("0" * 16,)),), verified_commit="--help")
        assert judge(code, synced).changed[0].how == "file_removed"
    assert code.text("inside.py", "round_cents").splitlines()[0] == "def round_cents(amount):"


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(repo, note):
    settle()
    assert verdict_on(repo, note) == "fresh"
    before = (repo / "shop/cart.py").stat()

    repo.write({"shop/cart.py": CART.replace("1 + tax", "1 - tax")})
    os.utime(repo / "shop/cart.py", ns=(before.st_atime_ns, before.st_mtime_ns))

    settle()
    assert verdict_on(repo, note).startswith("stale")


def test_a_file_written_in_this_tick_is_not_known_by_its_times(repo, monkeypatch):
    status = (repo / "README.md").stat()
    monkeypatch.setattr(time, "time_ns", lambda: status.st_ctime_ns + 1_000_000)
    assert stamp(status) is None

    monkeypatch.setattr(time, "time_ns", lambda: status.st_ctime_ns + 3_000_000_000)
    assert stamp(status)


def test_a_warm_judgement_reads_no_file(repo, note, monkeypatch):
    settle()
    verdict_on(repo, note)
    monkeypatch.delattr(Code, "data")
    monkeypatch.delattr(symbols, "outline")

    assert verdict_on(repo, note) == "fresh"


def test_a_warm_check_needs_no_outline_and_still_sees_each_change(repo, note, monkeypatch):
    def statuses():
        settle()
        return sorted(each.status for each in index.using(caller_in(repo), check_notes))

    assert statuses() == ["fresh"]
    add_note(repo, "Cents", "Two places.", ["shop/cart.py:round_cents", "Makefile"])
    assert statuses() == ["fresh", "fresh"]
    with monkeypatch.context() as warm:
        warm.delattr(Code, "outline")
        assert statuses() == ["fresh", "fresh"]

    repo.write({"shop/cart.py": CART.replace("1 + tax", "1 - tax")})
    assert statuses() == statuses() == ["fresh", "stale"]
    (repo / "Makefile").unlink()
    assert statuses() == ["stale", "stale"]


def test_a_damaged_cache_is_replaced(repo, note):
    file = Code(caller_in(repo)).cache.file
    verdict_on(repo, note)
    good = file.read_bytes()
    noted = note.deps[0].hashes[0].encode()
    assert noted in good

    for damaged in (b"junk" * 500, good[: len(good) // 2], good.replace(noted, b"0" * 16)):
        file.write_bytes(damaged)
        assert verdict_on(repo, note) == "fresh"
        assert noted in file.read_bytes()


def test_a_locked_cache_only_costs_time(repo, note):
    repo.write({"shop/cart.py": CART + TAX})
    with closing(sqlite3.connect(Code(caller_in(repo)).cache.file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert verdict_on(repo, note) == "fresh"


def test_writers_at_once_leave_a_sound_cache_of_bounded_size(tmp_path):
    file, limit = tmp_path / "memo", 100_000

    def write(writer):
        memo = CodeCache(file, limit)
        for n in range(50):
            memo.put(f"{writer} {n}", f"{n:3000}")
            memo.save()
            assert memo.get(f"{writer} {n}", str) in (None, f"{n:3000}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    write("last")

    assert file.stat().st_size < 2 * limit
    assert CodeCache(file).get("last 49", str) == f"{49:3000}"
    assert CodeCache(file).get("last 0", str) is None
