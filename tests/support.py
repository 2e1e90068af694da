"""Real folders and real processes for tests."""

import json
import os
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).parent.parent
KMD = str(Path(sys.executable).with_name("kmd"))

CONFIG = """\
scopes:
  shop: {status: active}
  blog: {status: active}
kinds: [project, spec, adr, plan, story, ops, topic, article, src, note, artifact, prompt, intent, glossary]
statuses: [draft, active, superseded, archived]
methodologies: [sdd, tdd, hybrid]
tags:
  canonical: [auth, cache]
  aliases: {authentication: auth}
"""


def page(body="", **fields):
    """A valid note. Values are YAML as typed; None leaves a key out."""
    fields = {"title": "A page", "tags": "[cache]", "updated": "2026-01-02"} | fields
    lines = "".join(f"{key}: {value}\n" for key, value in fields.items() if value is not None)
    return f"---\n{lines}---\n{body}\n"


def adr(body="", scope="shop", **fields):
    return page(body, **{"kind": "adr", "scope": scope, "status": "active"} | fields)


class Sandbox:
    def __init__(self, root):
        self.root = Path(root).resolve()
        self.root.mkdir(parents=True, exist_ok=True)

    def __truediv__(self, path):
        return self.root / path

    def with_vault(self, config=CONFIG):
        (self / ".kmd").mkdir(exist_ok=True)
        self.write("vault.yaml", config)
        return self

    def configure(self, extra):
        self.write("vault.yaml", CONFIG + extra)

    def write(self, path, content):
        file = self / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def read(self, path):
        return (self / path).read_bytes().decode()

    def snapshot(self):
        """Every user file's bytes."""
        files = (file for file in self.root.rglob("*") if file.is_file())
        named = {file.relative_to(self.root).as_posix(): file for file in files}
        return {
            name: file.read_bytes()
            for name, file in named.items()
            if not {".kmd", ".git"} & {*name.split("/")}
        }

    def kmd(self, *arguments, status=0, stdin="", cwd=".", env=None):
        done = subprocess.run(
            [KMD, *map(str, arguments)],
            cwd=self / cwd,
            env=os.environ | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def json(self, *arguments, **options):
        return json.loads(self.kmd(*arguments, **options).stdout)

    def git(self, *arguments, env=None):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        command = ["git", *identity, *map(str, arguments)]
        environment = os.environ | (env or {})
        return subprocess.run(
            command, cwd=self.root, env=environment, check=True, capture_output=True, text=True
        ).stdout
