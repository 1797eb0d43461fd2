import json
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from jouet.base import proxy_files
from jouet.setup.proxy import process
from tests.bench.timing import Figure
from tests.support.proxy import (
    Upstream,
    caller,
    install_hooks,
    messages,
    post,
    responses,
    send,
    turn_on,
)

STREAMS = 20
ROUNDS = 41
CALLS = 300
EVENT = b'data: {"type": "content_block_delta", "delta": {"text": "some words"}}\n\n'
# Source code has a line break or a quote, which JSON escapes, every few words.
SOURCE = '    return found.get("name", None)  # The usual case.\n' * 110


def two_megabytes(talk, name="a"):
    request = talk(CALLS, size=0, name=name)
    text = json.dumps(request).replace('"output": ""', f'"output": {json.dumps(SOURCE)}')
    body = text.replace('"content": ""', f'"content": {json.dumps(SOURCE)}').encode()
    assert 2e6 < len(body) < 2.3e6, len(body)
    return body


def delay(name, url, body, upstream):
    actions = (
        lambda: post(url, body).read(),
        lambda: post(upstream.url + "/", body).read(),
        lambda: json.loads(body),
    )
    times = ([], [], [])
    for _ in range(ROUNDS):
        for action, taken in zip(actions, times, strict=True):
            started = time.perf_counter()
            action()
            taken.append(time.perf_counter() - started)
        assert upstream.received[-2].body != body, "the proxy cleared nothing"
        upstream.received.clear()
    ours, direct, loads = (statistics.median(taken) * 1000 for taken in times)
    detail = f"{ours:.1f} ms, {direct:.1f} ms direct, against {loads:.1f} ms"
    title = f"what the proxy adds to a 2 MB request of {name} / json.loads"
    return Figure(title, (ours - direct) / loads, 3, detail=detail)


def memory(url, upstream):
    server = psutil.Process(int((proxy_files.folder(caller()) / "process.lock").read_text()))
    all_open, peak = threading.Barrier(STREAMS), 0

    def stream(handler, received):
        all_open.wait(60)
        send(handler, 200, EVENT * 20_000, "text/event-stream")

    upstream.answer = stream
    bodies = [two_megabytes(messages, f"s{n}_") for n in range(STREAMS)]
    with ThreadPoolExecutor(STREAMS) as pool:
        calls = [pool.submit(lambda body: post(url, body).read(), body) for body in bodies]
        while not all(call.done() for call in calls):
            peak = max(peak, server.memory_info().rss)
            time.sleep(0.002)
    assert {call.result() for call in calls} == {EVENT * 20_000}
    return Figure(f"the proxy with {STREAMS} streams of 2 MB requests", peak / 2**20, 150, " MB")


def measure(folder):
    with Upstream().serve() as upstream:
        install_hooks("claude", "codex")
        urls = turn_on()
        claude, codex = urls["claude"] + "/v1/messages", urls["codex"] + "/responses"
        try:
            yield delay("Claude Code", claude, two_megabytes(messages), upstream)
            yield delay("Codex", codex, two_megabytes(responses, "b"), upstream)
            yield memory(claude, upstream)
        finally:
            process.stop(caller())
