"""Sessions for the tabs on costs to show, and a way to read their tables and forms."""

import json
import re
import time
from html import unescape

from tests.support.context import ROOMY, Claude

HTML = '"><img/src=x/onerror=alert(1)><script>alert(2)</script>'
PRICED = "claude-opus-4-7"
DAY = 86400
KEPT = "# Guide\n\nBe kind.\n\n"
SHORTER = "Run `make deploy`."


def guide(title="Deploys"):
    return f"{KEPT}## {title}\n\n{'When the time comes, run `make deploy` with care. ' * 12}\n"


def work(repo, home, *, title="Deploys", skill="knitting", model="unheard-of", sessions=5):
    """Sessions that use the server `db`, and neither `weather`, the skill nor the section."""
    repo.commit({"AGENTS.md": guide(title)})
    servers = {"mcpServers": {"db": {"command": "d"}, "weather": {"command": "w"}}}
    (home / ".claude.json").write_text(json.dumps(servers))
    for number in range(sessions):
        session = Claude(home, cwd=repo.path, at=time.time() - 3600 - number * 3 * DAY)
        session.instructions(repo / "AGENTS.md").skills(**{skill: "Knits. " * 80})
        session.servers(db=2000, weather=4000).prompt("go").use_server("db")
        session.say("done", tokens=(500 * number, *ROOMY[1:]), model=PRICED)
        session.say("done", tokens=ROOMY, model=model).write()


def plain(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


def table(response, label):
    """The text of each cell, by row, with the headings first."""
    inside = re.search(rf'aria-label="{label}" tabindex="0">(.*?)</table>', response.text, re.S)
    cells = re.compile(r"<t[hd]\b[^>]*>(.*?)</t[hd]>", re.S)
    return [list(map(plain, cells.findall(row))) for row in inside[1].split("</tr>")[:-1]]


def follow(page, response, label):
    """Click the link that a screen reader calls `label`."""
    address = re.search(rf'href="([^"]*)" aria-label="{label}"', response.text)[1]
    return page.get(page.base_url.join(unescape(address)))


def press(page, response, name):
    """Send the form whose button has this text or label."""
    forms = re.findall(r'<form method="post" action="(.*?)">(.*?)</form>', response.text, re.S)
    [(address, form)] = [one for one in forms if re.search(rf'[>"]{name}[<"]', one[1])]
    fields = re.findall(r'name="(.*?)" value="(.*?)"', form)
    return page.post(page.base_url.join(address), data={k: unescape(v) for k, v in fields})
