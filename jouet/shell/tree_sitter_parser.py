"""Parse a masked script with tree-sitter's bash grammar."""

from __future__ import annotations

import importlib.machinery
import importlib.util
from functools import cache
from typing import TYPE_CHECKING

from jouet.shell import syntax, words
from jouet.shell.parser_workarounds import Mask
from jouet.shell.shapes import ARG, ARGS
from jouet.shell.syntax import Compound, Misread, Script, Simple, Token, Word

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_STATEMENTS = {"program", "list", "pipeline", "negated_command", "redirected_statement"}
_CLAUSES = {"do_group", "elif_clause", "else_clause"}
_SIMPLE = {"command", "declaration_command", "unset_command"}
_REDIRECTS = {"file_redirect", "herestring_redirect"}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_COMPOUNDS = {
    "subshell": "subshell",
    "compound_statement": "group",
    "if_statement": "branch",
    "case_statement": "branch",
    "while_statement": "loop",
    "for_statement": "loop",
    "function_definition": "function",
}


@cache
def _language() -> Language:
    from tree_sitter import Language

    # The package imports importlib.resources for highlighting queries, which takes fifty times as
    # long as loading the grammar. So only its extension is loaded; the version is pinned.
    package = importlib.util.find_spec("tree_sitter_bash")
    folders = package.submodule_search_locations if package else None
    spec = importlib.machinery.PathFinder.find_spec("tree_sitter_bash._binding", folders or [])
    if spec is None:
        raise ModuleNotFoundError("tree-sitter-bash is not installed")
    return Language(importlib.util.module_from_spec(spec).language())


def read(mask: Mask) -> Script:
    from tree_sitter import Parser

    return _script(mask, Parser(_language()).parse(bytes(mask.shown) + b"\n").root_node)


def read_span(mask: Mask, start: int, end: int) -> Script:
    from tree_sitter import Parser, Range

    parser = Parser(_language(), included_ranges=[Range((0, start), (0, end), start, end)])
    return _script(mask, parser.parse(mask.shown).root_node)


def _script(mask: Mask, root: Node) -> Script:
    if root.has_error:
        raise Misread
    return _Reader(mask).script([root], 0)


class _Reader:
    def __init__(self, mask: Mask) -> None:
        self.mask = mask

    def script(self, nodes: list[Node], depth: int) -> Script:
        return syntax.script(self.tokens(nodes, depth))

    def tokens(self, nodes: list[Node], depth: int) -> list[Token]:
        """Flatten statements. A redirect then goes to the command before it, as in a shell."""
        if depth > syntax.MAX_DEPTH:
            raise syntax.TooDeep
        tokens: list[Token] = []
        pending = nodes[::-1]
        end = 0
        while pending:
            node = pending.pop()
            kind = node.type
            if kind in _STATEMENTS or kind in _CLAUSES:
                pending += node.children[::-1]
                continue
            last = tokens[-1] if tokens and not isinstance(tokens[-1], str) else None
            if last and self.mask.shown.find(b"\n", end, node.start_byte) >= 0:
                tokens.append(";")
                last = None
            end = node.end_byte
            if kind in _SIMPLE or kind in _REDIRECTS:
                pieces = node.children if kind in _SIMPLE else [node]
                while pending and pending[-1].type in _REDIRECTS:
                    end = pending[-1].end_byte
                    pieces = [*pieces, pending.pop()]
                command = self.simple(pieces, depth)
                if last is None:
                    tokens.append(command)
                elif command.words:
                    raise Misread
                else:
                    last.redirections += command.redirections
            elif kind in _COMPOUNDS:
                tokens += ["!"] if node.start_byte in self.mask.negated else []
                tokens.append(self.compound(node, depth + 1))
            elif node.is_named:
                raise Misread
            else:
                tokens.append(kind)
        return tokens

    def simple(self, nodes: list[Node], depth: int) -> Simple:
        spans: list[words.Span] = []
        redirections = []
        for node in nodes:
            if node.type not in _REDIRECTS:
                self.add_span(spans, node, depth)
                continue
            start = node.start_byte
            # The grammar takes the 0 of `0<file` for an argument.
            if spans and spans[-1][1] == start and self.mask.text[spans[-1][0] : start].isdigit():
                start = spans.pop()[0]
            targets: list[words.Span] = []
            for child in node.children:
                if child.type.endswith("&-"):
                    targets.append((child.end_byte - 1, child.end_byte, []))
                elif child.is_named and child.type != "file_descriptor":
                    self.add_span(targets, child, depth)
            if not targets:
                raise Misread
            redirections.append(words.redirection(self.mask, start, targets[0]))
            # It also files the `-l` of `ls >file -l` under the redirect.
            spans += targets[1:]
        command = words.simple(self.mask, spans)
        command.redirections = redirections
        return command

    def add_span(self, spans: list[words.Span], node: Node, depth: int) -> None:
        start, end = node.start_byte, node.end_byte
        scripts = self.substitutions(node, depth) if node.child_count else []
        if spans and spans[-1][1] == start:
            start, _, earlier = spans.pop()
            scripts = earlier + scripts
        elif spans and self.mask.shown.find(b"\n", spans[-1][1], start) >= 0:
            raise Misread
        spans.append((start, end, scripts))

    def substitutions(self, node: Node, depth: int) -> list[Script]:
        if node.type in _SUBSTITUTIONS:
            return [self.script(node.children[1:-1], depth + 1)]
        return [script for child in node.children for script in self.substitutions(child, depth)]

    def values(self, nodes: list[Node], depth: int) -> list[Word]:
        spans: list[words.Span] = []
        for node in nodes:
            self.add_span(spans, node, depth)
        return [words.word(self.mask, span) for span in spans]

    def compound(self, node: Node, depth: int) -> Compound:
        children = node.children
        values = self.values(node.children_by_field_name("value"), depth)
        tokens: list[Token]
        if node.type == "for_statement":
            listed = f" in {ARGS}" if values else ""
            tokens = [f"{children[0].type} {ARG}{listed};", *self.tokens(children[-1:], depth)]
        elif node.type == "function_definition":
            first = next(i for i, child in enumerate(children) if child.type in _COMPOUNDS)
            tokens = [f"{ARG}()", *self.tokens(children[first:], depth)]
        elif node.type == "case_statement":
            tokens = [f"case {ARG} in"]
            for item in (child for child in children if child.type == "case_item"):
                for pattern in item.children_by_field_name("value"):
                    values += self.values([pattern], depth)
                first = [child.type for child in item.children].index(")") + 1
                body = [child for child in item.children[first:] if child.type != ";;"]
                tokens += [f"{ARG})", *self.tokens(body, depth), ";;"]
            tokens.append("esac")
        else:
            tokens = self.tokens(children, depth)
        compound = syntax.compound(_COMPOUNDS[node.type], tokens, values)
        if name := values and node.child_by_field_name("variable"):
            compound.variable = self.mask.text[name.start_byte : name.end_byte]
        return compound
