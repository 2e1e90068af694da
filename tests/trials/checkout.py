"""A repository that gives kmd every kind of state to keep, and the work and questions that use it."""

import json
import os
import re
import time
from contextlib import chdir

from tests.project import Project, gate, hint
from tests.trials.support import run

TRIGGERS = [
    gate("no-force", runs="git push --force", page="adr-cache"),
    gate("ask-first", runs="deploy", enforce="ask"),
    gate("secrets", reads=["**/.env"]),
    gate("generated", writes=["dist"]),
    gate("no-debugger", writes=["src"], adds=r"breakpoint\("),
    gate("header", creates=["**/*.cs"], lacks="^// Ours"),
    gate("subject", runs="git commit", message={"lacks": "^fix: "}),
    gate("not-on-release", runs="git push", branch="release/*"),
    gate("test-first", runs="git commit", changed=["src"], unless={"ran": "make test"}),
    gate("changelog", on="stop", changed=["src"], unless={"changed": ["NEWS"]}),
    hint("release", keywords=["release"]),
]
CONFIG = f"""\
library: [../docs, ../AGENTS.md, ../.cursor/rules]
recall: {{}}
triggers_extra: {json.dumps({"shop": TRIGGERS})}
"""
RECORD = "# {0}. {1}\n\nDate: 2026-01-02\n\n## Status\n\nAccepted\n\n## Decision\n\nWe will {1}.\n"
FILES = {
    ".gitignore": "home/\ndocs/private/\n",
    "AGENTS.md": "# Agents\n\nRead [the guide](docs/guide.md).\n",
    ".cursor/rules/python.mdc": "---\nglobs: *.py\n---\nAnnotate every function.\n",
    "docs/guide.md": "# Guide\n\nThe walrus follows [the queue](adr/0001-queue.md).\n",
    "docs/private/draft.md": "# Draft\n\nThe walrus is a secret.\n",
    "docs/adr/0001-queue.md": RECORD.format(1, "queue the orders"),
    "docs/adr/0002-stream.md": RECORD.format(2, "stream the orders"),
    "src/cart.py": "def total_price():\n    return 1\n",
    "src/lru.py": "def evict_oldest():\n    return 2\n",
}


def furnished(root):
    """Its second commit moves a file that a page names, so that the page has drifted."""
    project = Project(root)
    project.configure(CONFIG)
    for path, text in FILES.items():
        project.write(path, text)
    project.decide("[src]", body="The walrus is kept by `src/lru.py`, and summed by `total_price()`.")
    project.git("init", "-qb", "main")
    project.commit("fix: begin", 3)
    project.git("mv", "src/lru.py", "src/store.py")
    project.commit("Move the cache", 4)
    return project


def worktree(project, name):
    project.git("worktree", "add", "-qb", name, project.root.parent / name)
    return Project(project.root.parent / name)


def said(project, *arguments):
    with chdir(project.root):
        return run(*arguments)


def reading(project, session):
    """What the hooks say to a session that changes nothing."""
    cart = {"file_path": str(project / "src/cart.py")}
    return [
        project.hook("session-start", session_id=session),
        project.hook("prompt", prompt="Release the cache for an hour", session_id=session),
        project.hook("pretool", tool_name="Read", tool_input=cart, session_id=session),
        project.shell("git push --force", session_id=session),
    ]


def working(project, session, between=lambda: None):
    """What they say as a script breaks the code, and the agent tests, commits and stops."""

    def shell(line, event="pretool", **fields):
        between()
        return project.shell(line, event, session_id=session, **fields)

    def event(name, **fields):
        between()
        return project.hook(name, session_id=session, **fields)

    outputs = [*reading(project, session), shell("./rewrite", harness="opencode")]
    time.sleep(0.02)  # work is told by files' times
    project.write("src/cart.py", "def grand_total():\n    breakpoint()\n")
    time.sleep(0.02)
    outputs += [
        shell("./rewrite", "posttool"),
        shell("git commit -m 'fix: it'"),
        shell("make test", "posttool"),
        shell("git commit -m 'fix: it'"),
        shell(f"touch {project.root.parent}/side/notes", "posttool"),
        shell("deploy", harness="codex"),
        shell("cat vault/projects/shop/adr/adr-cache.md", harness="opencode"),
        event("stop", harness="cursor"),
        event("session-start", source="compact"),
        event("prompt", prompt="Go on"),
        shell("git push --force"),
    ]
    project.write("src/cart.py", FILES["src/cart.py"])
    time.sleep(0.02)
    return outputs


QUESTIONS = [
    ("search", "walrus"),
    ("prime", "--file", "src/cart.py"),
    ("reflect", "--json"),
    ("check", "--base", "HEAD~", "--format", "json"),
    ("check", "--history", "2", "--format", "json"),
]


def answers(project):
    """What a new session and the reading commands are told.

    Left out are the counts of firings, and the marks of hooks and `check`, which show drift as last judged.
    """
    heard = (output.stdout or "" for output in reading(project, os.urandom(6).hex()))
    told = [re.sub(r" [(\[]drifted[)\]]", "", text) for text in heard]
    for question in QUESTIONS:
        status, stdout, stderr = said(project, *question)
        told.append([status, re.sub(r'(?s)"(idle_triggers|marks)": \[.*?]', "", stdout), stderr])
    return told


def is_calm(output):
    """Whether a hook met no exception. It reports one on stderr, and lets the call pass."""
    return not re.search(
        r"\w+(Error|Exception)\(|is skipped|no page is pointed|not checked", str(output.stderr)
    )
