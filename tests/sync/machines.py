"""A person's machines: each has a home of its own and a clone of one project."""

import os
from functools import cached_property
from pathlib import Path

from jouet.base.caller import Caller
from jouet.store.checkout import Checkout
from tests.support.hooks import NO_WORKER, Session
from tests.support.repos import Repo
from tests.support.sandbox import BIN, run, sealed_environment

RULE = """\
[[rule]]
name = "no-publish"
why = "Releases go through CI."
mode = "deny"
message = "CI publishes."

[rule.match]
command = "npm publish"

[rule.examples]
fires = ["npm publish"]
quiet = ["npm test"]
"""


class Machine:
    def __init__(self, root, origin):
        self.root, self.origin = root, origin
        self.env = sealed_environment(root) | NO_WORKER | {"GUARD_LOG": os.environ["GUARD_LOG"]}
        self.home = Path(self.env["HOME"])
        self.config = Repo(self.home / ".config/jouet")

    @cached_property
    def repo(self):
        self.origin.git("clone", self.origin.path, self.root / "app")
        return Repo(self.root / "app")

    @property
    def session(self):
        return Session(self.repo, env=self.env)

    @property
    def checkout(self):
        return Checkout.of(self.caller())

    def caller(self, **clock):
        return Caller(self.repo.path, self.env, os.getpid(), **clock)

    def jouet(self, *args, cwd=None, code=0):
        result = run(BIN / "jouet", *args, cwd=cwd or self.repo, env=self.env, code=code)
        assert "Traceback" not in result.err
        return result

    def join(self, url):
        self.jouet("sync", "init", url)
        self.jouet("sync", "enable")

    def store(self, collection, id, **fields):
        self.checkout.collection(collection, dict).update(lambda _: {id: fields}, "Add")

    def stored(self, collection):
        return dict(self.checkout.collection(collection, dict).read())

    def hand_off(self, files):
        self.repo.write(files)
        self.jouet("handoff", "--no-pr", "--with-changes")


def state_refs(repo):
    return repo.git("for-each-ref", "--format=%(refname)", "refs/jouet").split()
