"""A vendor's prompt cache and Anthropic's context editing, as their documentation describes them.

A request reads from the cache the longest earlier prompt that it starts with. Anthropic also
caches the tools and the system prompt by themselves, and OpenAI any prefix. Nothing expires here.
"""

import copy
import json
from itertools import accumulate
from typing import NamedTuple

BETA = "context-management-2025-06-27"


class Use(NamedTuple):
    input: int
    cache_read: int
    extends: bool
    """The prompt starts with the whole of the latest one of some conversation."""
    applied_edits: list


def tokens(value):
    return len(json.dumps(value)) // 4


def blocks_of(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def edited(request):
    """Return the messages as the model gets them, and what the answer says of the edits."""
    messages, applied = copy.deepcopy(request["messages"]), []
    for edit in request.get("context_management", {}).get("edits", []):
        before = tokens(messages)
        clear = clear_thinking if "thinking" in edit["type"] else clear_tool_uses
        if counts := clear(messages, edit):
            applied.append({"type": edit["type"], **counts})
            applied[-1]["cleared_input_tokens"] = before - tokens(messages)
    return messages, applied


def clear_tool_uses(messages, edit):
    blocks = [block for message in messages for block in blocks_of(message)]
    uses = [block for block in blocks if block["type"] == "tool_use"]
    if len(uses) <= edit["trigger"]["value"]:
        return None
    old = uses[: max(len(uses) - edit["keep"]["value"], 0)]
    ids = {use["id"] for use in old if use["name"] not in edit.get("exclude_tools", ())}
    for block in blocks:
        if block.get("tool_use_id") in ids:
            block["content"] = "[cleared]"
        elif block.get("id") in ids and edit.get("clear_tool_inputs"):
            block["input"] = {}
    return ids and {"cleared_tool_uses": len(ids)}


def clear_thinking(messages, edit):
    if edit["keep"] == "all":
        return None
    turns = [[]]
    for message in messages:
        kinds = {block["type"] for block in blocks_of(message)}
        if message["role"] == "user" and "tool_result" not in kinds:
            turns.append([])
        elif "thinking" in kinds:
            turns[-1].append(message)
    old = list(filter(None, turns))[: -edit["keep"]["value"]]
    for message in (message for turn in old for message in turn):
        message["content"] = [one for one in message["content"] if one["type"] != "thinking"]
    return old and {"cleared_thinking_turns": len(old)}


class PromptCache:
    def __init__(self):
        self.latest, self.parts = set(), set()

    def use(self, request):
        if "messages" in request:
            messages, applied = edited(request)
            # Claude Code's first block is a header for billing, which differs between runs.
            system = blocks_of({"content": request.get("system", [])})
            system = [one["text"] for one in system if "billing-header" not in one["text"]]
            pieces = [[request.get("tools"), system]]
            for message in messages:
                for block in blocks_of(message):
                    pieces.append([message["role"], block | {"cache_control": None}])
        else:
            items = [item | {"id": None} for item in request["input"]]
            applied, pieces = [], [[request.get("tools"), request.get("instructions")], *items]
        texts = [json.dumps(piece, sort_keys=True) for piece in pieces]
        prefixes = list(accumulate(texts, lambda before, text: hash((before, text)), initial=0))[1:]
        sizes = list(accumulate(len(text) // 4 for text in texts))
        cached = [size for one, size in zip(prefixes, sizes, strict=True) if one in self.parts]
        use = Use(sizes[-1], max(cached, default=0), not self.latest.isdisjoint(prefixes), applied)
        self.latest.difference_update(prefixes)
        self.latest.add(prefixes[-1])
        self.parts.update([prefixes[0], prefixes[-1]] if "messages" in request else prefixes)
        return use
