"""Parse a masked script with bashlex, which is slow to import and so is tried second."""

from __future__ import annotations

from typing import Any

from jouet.shell import syntax, words
from jouet.shell.parser_workarounds import Mask
from jouet.shell.shapes import ARG, ARGS
from jouet.shell.syntax import Compound, Misread, Script, Token

MAX_LENGTH = 8_000
MAX_SUBSTITUTIONS = 8
"""bashlex parses a substitution again for each one around it."""

_KINDS = {"(": "subshell", "{": "group", "if": "branch"}


def read(mask: Mask) -> Script:
    shown = mask.shown.decode()
    substitutions = sum(map(shown.count, ("$(", "<(", ">(")))
    if len(shown) > MAX_LENGTH or substitutions > MAX_SUBSTITUTIONS:
        raise Misread

    import bashlex

    try:
        nodes = bashlex.parse(shown)
    except Exception as error:  # It rejects bad input with errors of many types.
        raise Misread from error
    return syntax.script([token for node in nodes for token in (*_tokens(mask, [node]), ";")])


def _tokens(mask: Mask, nodes: list[Any]) -> list[Token]:
    tokens: list[Token] = []
    for node in nodes:
        if node.kind in ("list", "pipeline", "if", "while", "until"):
            tokens += _tokens(mask, node.parts)
        elif node.kind == "operator":
            tokens.append(node.op.replace("\n", ";"))
        elif node.kind == "pipe":
            tokens.append(node.pipe)
        elif node.kind == "reservedword":
            tokens.append(node.word)
        elif node.kind == "command":
            spans = [_span(mask, part) for part in node.parts if part.kind != "redirect"]
            command = words.simple(mask, spans)
            command.redirections = _redirections(mask, node.parts)
            tokens.append(command)
        elif node.kind == "compound":
            compound = _compound(mask, node.list)
            compound.redirections = _redirections(mask, node.redirects)
            tokens += ["!", compound] if node.pos[0] in mask.negated else [compound]
        elif node.kind == "function":
            body = _tokens(mask, [node.body])
            tokens.append(syntax.compound("function", [f"{ARG}()", *body], []))
        else:
            raise Misread
    return tokens


def _compound(mask: Mask, nodes: list[Any]) -> Compound:
    if nodes[0].kind != "for":
        tokens = _tokens(mask, nodes)
        return syntax.compound(_KINDS.get(str(tokens[0]), "loop"), tokens, [])
    parts = nodes[0].parts
    values = [words.word(mask, _span(mask, part)) for part in parts[2:] if part.kind == "word"]
    head = f"for {ARG} in {ARGS};" if values else f"for {ARG};"
    loop = syntax.compound("loop", [head, *_tokens(mask, parts[-3:])], values)
    loop.variable = parts[1].word if values else ""
    return loop


def _span(mask: Mask, node: Any) -> words.Span:
    start, end = node.pos
    scripts = []
    for part in node.parts:
        # It can stop at the first line of a substitution, and say nothing of the rest.
        if mask.shown[part.command.pos[1] : end].lstrip(b" \t\n;")[:1] != b")":
            raise Misread
        scripts.append(syntax.script(_tokens(mask, [part.command])))
    return start, end, scripts


def _redirections(mask: Mask, nodes: list[Any]) -> list[syntax.Redirection]:
    found = []
    for node in nodes:
        if node.kind == "redirect":
            start, end = node.pos
            is_word = hasattr(node.output, "pos")
            target = _span(mask, node.output) if is_word else (end - len(str(node.output)), end, [])
            found.append(words.redirection(mask, start, target))
    return found
