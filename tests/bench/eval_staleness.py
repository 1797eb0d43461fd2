"""Does `jouet notes check` tell changes of behaviour from all others, in a real Python project?

    python -m tests.bench.eval_staleness PROJECT NOTES.jsonl

The project is copied, and jouet runs in a throwaway home. Python's own `ast` makes the changes
and says which notes they touch, so that jouet's parser is not its own judge.
"""

import ast
import io
import os
import random
import shutil
import sys
import tempfile
import tokenize
from pathlib import Path

from jouet.notes import store
from tests.support.notes import checkout_of
from tests.support.repos import Repo
from tests.support.sandbox import BIN, run, sealed_environment

SEED = 9
CHANGES = 200
OTHER_CHANGES = 50
LINE_LENGTHS = (60, 120)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
OPPOSITES = {
    ast.Eq: ast.NotEq,
    ast.Is: ast.IsNot,
    ast.In: ast.NotIn,
    ast.Lt: ast.LtE,
    ast.Gt: ast.GtE,
    ast.And: ast.Or,
    ast.Add: ast.Sub,
}


def definitions(node, prefix=""):
    for child in ast.iter_child_nodes(node):
        if isinstance(child, DEFINITIONS):
            yield prefix + child.name, child
            yield from definitions(child, f"{prefix}{child.name}.")
            continue
        if isinstance(child, ast.Assign | ast.AnnAssign):
            for target in getattr(child, "targets", None) or [child.target]:
                yield prefix + ast.unparse(target), child
        yield from definitions(child, prefix)


def rewrites(node):
    """Other code for `node` that would behave differently."""
    match node:
        case ast.Constant(bool(value)):
            yield repr(not value)
        case ast.Constant(int(value)):
            yield repr(value + 1)
        case ast.Constant(str(value)):
            yield repr(value + " ")
        case ast.Compare(left, [op], right) if type(op) in OPPOSITES:
            yield ast.unparse(ast.Compare(left, [OPPOSITES[type(op)]()], right))
        case ast.BoolOp(op, values) if type(op) in OPPOSITES:
            yield ast.unparse(ast.BoolOp(OPPOSITES[type(op)](), values))
        case ast.BinOp(left, op, right) if type(op) in OPPOSITES:
            yield ast.unparse(ast.BinOp(left, OPPOSITES[type(op)](), right))
        case ast.Call(function, [first, second, *rest], keywords):
            yield ast.unparse(ast.Call(function, [second, first, *rest], keywords))
        case ast.UnaryOp(ast.Not(), operand):
            yield ast.unparse(operand)
        case ast.Return() | ast.Raise() | ast.Assign() | ast.Expr(ast.Call()):
            yield "pass"


def edits(node):
    """Each is a start and an end, as a line and a column, and the text to put between them."""
    if isinstance(node, ast.JoinedStr) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    ):
        return  # A docstring is not behaviour, and positions in an f-string can't be relied on.
    for text in rewrites(node):
        yield (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset), text
    if isinstance(node, ast.If | ast.For | ast.With) and len(node.body) > 1:
        last = node.body[-1]  # Only its indentation takes it out of the block.
        yield (last.lineno, node.col_offset), (last.lineno, last.col_offset), ""
    for child in ast.iter_child_nodes(node):
        yield from edits(child)


def edited(source, start, end, text):
    lines = source.encode().splitlines(keepends=True)
    first, last = (sum(map(len, lines[: line - 1])) + column for line, column in (start, end))
    return (source.encode()[:first] + text.encode() + source.encode()[last:]).decode()


def meaning(tree, symbol):
    named = (node for name, node in definitions(tree) if name == symbol)
    return [ast.dump(node) for node in (named if symbol else [tree])]


def with_other_comments(source):
    lines = source.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        line, column = token.start
        if token.type == tokenize.COMMENT:
            lines[line - 1] = lines[line - 1][:column] + "# Reworded."
        elif token.type == tokenize.NEWLINE and line % 5 == 0:
            lines[line - 1] += "  # New."
    return "\n".join(lines)


class Trial:
    def __init__(self, project, notes_file, folder):
        shutil.copytree(project, folder, ignore=shutil.ignore_patterns(".git", "__pycache__"))
        self.repo = Repo(folder)
        self.repo.git("init")
        self.repo.commit()
        run(BIN / "jouet", "notes", "add", notes_file, cwd=folder)
        self.notes = store.read(checkout_of(self.repo))
        deps = {(dep.path, dep.symbol) for note in self.notes.values() for dep in note.deps}
        self.noted = sorted((path, name) for path, name in deps if name and path.endswith(".py"))
        self.sources = {path: (folder / path).read_text() for path, _ in self.noted}
        self.trees = {path: ast.parse(source) for path, source in self.sources.items()}
        self.random = random.Random(SEED)

    def stale(self):
        """The ids of the notes that are not fresh. The worktree is then put back."""
        checked = run(BIN / "jouet", "notes", "check", "--json", cwd=self.repo).json["notes"]
        assert len(checked) == len(self.notes)
        self.repo.git("reset", "--hard")
        self.repo.git("clean", "-fd")
        return {note["id"] for note in checked if note["status"] != "fresh"}

    def harmless(self):
        for length in LINE_LENGTHS:
            style = ("--line-length", length, "--config", "format.quote-style='single'")
            run(BIN / "ruff", "format", "--isolated", "--no-cache", *style, cwd=self.repo)
            yield f"reformatted at {length} columns", self.stale()
        self.repo.write({path: with_other_comments(text) for path, text in self.sources.items()})
        yield "comments rewritten", self.stale()
        for path in self.sources:
            (self.repo / path).rename(self.repo / f"{path[:-3]}_renamed.py")
        yield "every noted file renamed", self.stale()

    def change(self, *, noted):
        """Make a change that touches some note, or none, and return the ids of those touched."""
        while True:
            path, symbol = self.random.choice(self.noted)
            before = self.trees[path]
            nodes = [node for name, node in definitions(before) if name == symbol or not noted]
            if not (possible := [edit for node in nodes for edit in edits(node)]):
                continue
            source = edited(self.sources[path], *self.random.choice(possible))
            try:
                after = ast.parse(source)
            except SyntaxError:
                continue
            touched = {
                id
                for id, note in self.notes.items()
                for dep in note.deps
                if dep.path == path and meaning(before, dep.symbol) != meaning(after, dep.symbol)
            }
            if bool(touched) == noted:
                self.repo.write({path: source})
                return touched


def main(project, notes_file):
    with tempfile.TemporaryDirectory() as folder:
        env = sealed_environment(Path(folder))
        os.environ.clear()
        os.environ.update(env)
        trial = Trial(project, notes_file, Path(folder) / "project")
        print(f"{len(trial.notes)} notes on {len(trial.noted)} symbols")
        mistakes = 0
        for name, stale in trial.harmless():
            print(f"{name}: {len(stale)} stale")
            mistakes += len(stale)
        for noted, times in ((True, CHANGES), (False, OTHER_CHANGES)):
            outcomes = [(trial.change(noted=noted), trial.stale()) for _ in range(times)]
            missed = sum(bool(touched - stale) for touched, stale in outcomes)
            needless = sum(bool(stale - touched) for touched, stale in outcomes)
            what = f"{times} changes to {'noted' if noted else 'other'} symbols"
            print(f"{what}: {missed} missed, {needless} made another note stale")
            mistakes += missed + needless
    return int(mistakes > 0)


if __name__ == "__main__":
    sys.exit(main(*(Path(arg).resolve() for arg in sys.argv[1:])))
