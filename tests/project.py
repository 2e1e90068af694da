"""A checkout with a vault, and triggers to put in it."""

import json

from kmd.config.settings import load_config
from kmd.harness.event import Event, Options
from kmd.hooks.engine import respond
from kmd.index.refresh import consult
from tests.support import CONFIG, Sandbox, adr

ADR = "projects/shop/adr/adr-cache.md"


class Project(Sandbox):
    """A checkout with its own vault in `vault/`, whose scope is `shop`. Hooks run in this process."""

    def configure(self, extra="", repo="."):
        self.write(".kmd/.gitignore", "db/\nstate/\n")
        self.write("vault/vault.yaml", CONFIG.replace("shop: {", f"shop: {{repo: '{repo}', ") + extra)

    def triggers(self, *triggers):
        self.configure(f"triggers_extra: {json.dumps({'shop': triggers}, ensure_ascii=False)}\n")

    def payload(self, **fields):
        return {"session_id": "s1", "cwd": str(self.root)} | fields

    def hook(self, event, **fields):
        options = Options(**{key: fields.pop(key) for key in Options._fields if key in fields})
        return respond(Event(event, self.payload(**fields)), options)

    def shell(self, line, event="pretool", **fields):
        return self.hook(event, tool_name="Bash", tool_input={"command": line}, **fields)

    def prompt(self, text, **fields):
        return self.hook("prompt", prompt=text, **fields).stdout

    @property
    def config(self):
        return load_config(str(self / "vault"))

    def ask(self, question):
        return consult(self.config, question)

    def decide(self, applies_to, path=ADR, **fields):
        card = {"title": "Cache for an hour", "summary": "Entries expire hourly.", "applies_to": applies_to}
        self.write(f"vault/{path}", adr(**card | fields))

    def commit(self, subject, day, *files):
        """Change the files, and commit everything at noon on a day of January 2026."""
        for file in files:
            self.write(file, subject)
        moment = f"2026-01-{day:02}T12:00:00Z"
        self.git("add", "-A")
        self.git("commit", "-qm", subject, env={"GIT_AUTHOR_DATE": moment, "GIT_COMMITTER_DATE": moment})


def gate(id="gate", **fields):
    return {"id": id, "on": "pretool", "enforce": "block", "reason": f"{id}!"} | fields


def hint(id="hint", **fields):
    event = "prompt" if fields.keys() & {"keywords", "intent"} else "pretool"
    return {"id": id, "on": event, "enforce": "inject", "text": f"{id}!"} | fields


def answer(output):
    return json.loads(output.stdout) if output.stdout else None
