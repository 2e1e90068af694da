import json

import pytest

from kmd.hooks.engine import respond
from kmd.hooks.event import Event, Options
from tests.support import CONFIG, Sandbox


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


def gate(id="gate", **fields):
    return {"id": id, "on": "pretool", "enforce": "block", "reason": f"{id}!"} | fields


def hint(id="hint", **fields):
    event = "prompt" if fields.keys() & {"keywords", "intent"} else "pretool"
    return {"id": id, "on": event, "enforce": "inject", "text": f"{id}!"} | fields


def answer(output):
    return json.loads(output.stdout) if output.stdout else None


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project")
    project.configure()
    project.git("init", "-q")
    return project
