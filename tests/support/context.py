"""Builders of sessions whose prompts carry parts, as the agents record them.

    Claude(home, cwd=repo.path).instructions(path).skills(brew="Makes tea").servers(db=4000).work()

A part's size is in characters. Each request reports `ROOMY` tokens, so nothing is scaled down.
"""

import json

from tests.support import other_transcripts, transcripts

ROOMY = (1000, 99_000, 0, 50)


def definition(name, characters, **more):
    """A tool's definition that is this long in a transcript."""
    bare = {"name": name, "description": "", **more}
    return bare | {"description": "x" * (characters - len(json.dumps(bare)))}


class Working:
    def work(self, prompts=10):
        for _ in range(prompts):
            self.shell("true", tokens=ROOMY)
        return self


class Claude(Working, transcripts.Claude):
    defined = ()

    def attach(self, type, **fields):
        return self.record("attachment", attachment={"type": type, **fields})

    def instructions(self, *paths):
        files = [{"path": str(path), "content": path.read_text()} for path in paths]
        return self.attach("instructions", files=files)

    def skills(self, **descriptions):
        listed = [f"- {name}: {about}" for name, about in descriptions.items()]
        return self.attach("skill_listing", content="\n".join(listed))

    def shape(self, *tools, system="You are an agent."):
        """These tools replace all that were sent before."""
        self.defined = tools
        shape = {"system": [{"type": "text", "text": system}], "tools": list(tools)}
        return self.raw({"type": "api-request-shape", "sessionId": self.id, "shape": shape})

    def tools(self, **sizes):
        return self.shape(*self.defined, *(definition(*each) for each in sizes.items()))

    def servers(self, **sizes):
        return self.tools(**{f"mcp__{name}__ask": size for name, size in sizes.items()})

    def deferred(self, *names, removed=()):
        return self.attach("deferred_tools_delta", addedNames=names, removedNames=removed)

    def use_server(self, name, output="answer"):
        return self.tool(f"mcp__{name}__ask", {}, output, tokens=ROOMY)

    def use_skill(self, name):
        return self.tool("Skill", {"skill": name}, f"Launching skill: {name}", tokens=ROOMY)


class Codex(Working, transcripts.Codex):
    def instructions(self, *texts):
        """The user's text, if any, and then the project's."""
        body = "\n\n--- project-doc ---\n\n".join(texts)
        heading = f"# AGENTS.md instructions for {self.cwd}"
        return self.message("user", f"{heading}\n\n<INSTRUCTIONS>\n{body}\n</INSTRUCTIONS>")

    def skills(self, **descriptions):
        listed = "".join(
            f"- {name}: {about} (file: r0/{name}/SKILL.md)\n"
            for name, about in descriptions.items()
        )
        body = f"## Skills\n### Available skills\n{listed}"
        return self.message("developer", f"<skills_instructions>\n{body}</skills_instructions>")

    def deferred(self, **descriptions):
        listed = "".join(f"- mcp__{name}: {about}\n" for name, about in descriptions.items())
        return self.message("developer", f"<tools>\nDeferred tool namespaces:\n{listed}</tools>")

    def use_server(self, name, output="answer"):
        return self.tool(f"mcp__{name}__ask", {}, output, tokens=ROOMY)

    def use_skill(self, name):
        return self.shell(f"cat ~/.codex/skills/{name}/SKILL.md", "Do this.", tokens=ROOMY)


class Gemini(other_transcripts.Gemini):
    def instructions(self, path):
        named = f"Context from: {path} ---"
        body = f"--- {named}\n{path.read_text()}\n--- End of {named}"
        return self.prompt(f"<session_context>\n{body}\n</session_context>")

    def work(self, prompts=10):
        for _ in range(prompts):
            self.shell("true")
        return self

    def use_server(self, name):
        self.tool(f"mcp_{name}_ask", {}, {"output": "answer"})
        self.records[-3]["toolCalls"][0]["displayName"] = f"ask ({name} MCP Server)"
        return self
