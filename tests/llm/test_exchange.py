import pytest

from jouet.base.errors import Failed, Precondition, Usage
from jouet.llm.kinds import Deferred
from jouet.llm.leasing import answer, assign
from jouet.llm.queue import LEASE_SECONDS
from tests.llm.test_runner import Echo, add


class Moody(Echo):
    def prompt(self, caller, item):
        if item.subject.get("word") == "broken":
            raise Failed("it can't be read")
        return super().prompt(caller, item)

    def accept(self, caller, item, reply_text):
        if item.subject["word"] == "later":
            raise Deferred("a cap is reached")
        return super().accept(caller, item, reply_text)


KINDS = {"echo": Moody()}


def test_two_pipes_at_once_each_answer_their_own_item(caller, queue):
    add(queue, "one", "two")

    first, second = assign(caller(), KINDS), assign(caller(), KINDS)

    with pytest.raises(Precondition, match="several leases"):
        answer(caller(), KINDS, first.prompt + second.prompt)
    assert answer(caller(), KINDS, second.prompt).summary == "two"
    assert answer(caller(), KINDS, first.prompt).summary == "one"
    assert queue.entries() == [] and assign(caller(), KINDS) is None


def test_a_refused_reply_can_be_sent_again_while_the_lease_holds(caller, queue, clock):
    add(queue, "one", "two")
    first, second = assign(caller(), KINDS), assign(caller(), KINDS)

    with pytest.raises(Precondition, match="names no lease"):
        answer(caller(), KINDS, '{"said": "one"}')
    with pytest.raises(Precondition, match="malformed"):
        answer(caller(), KINDS, '{"said": 1}', first.lease)
    assert answer(caller(), KINDS, '{"said": "one"}', first.lease).result == "done"

    clock.now += LEASE_SECONDS
    with pytest.raises(Precondition, match="expired"):
        answer(caller(), KINDS, second.prompt)
    assert assign(caller(), KINDS).id == second.id


def test_this_repositorys_items_come_first(caller, queue, repo):
    older, _ = add(queue, "one", "two")
    ours = queue.add("echo", "ours", {"word": "ours"}, project=str(repo.path))
    here = caller().at(repo.add_worktree("feature").path)

    assert [assign(here, KINDS).id for _ in range(2)] == [ours.id, older.id]


def test_items_that_cannot_be_done_hold_up_no_other(caller, queue):
    queue.add("echo", "gone", {})
    unknown = queue.add("from-a-newer-jouet", "x", {})
    broken, later = add(queue, "broken", "later")

    assert answer(caller(), KINDS, assign(caller(), KINDS).prompt).result == "deferred"
    assert queue.waiting() == [unknown, broken, later]

    queue.remove(later.id)
    with pytest.raises(Failed, match="can't be read"):
        assign(caller(), KINDS)
    with pytest.raises(Usage, match="kind `other`"):
        assign(caller(), KINDS, "other")
