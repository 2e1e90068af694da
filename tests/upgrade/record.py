"""Store what a release of kmd writes: `python -m tests.upgrade.record PATH_TO_ITS_KMD`.

Each of `home/`, `shop/` and `obsidian/` becomes one text file, and `answers.json` is what the release
itself said of them.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support import Sandbox

HERE = Path(__file__).parent
ROOT = "@ROOT@"
HARNESSES = ("claude", "codex", "kiro")
# For each place, a question about its pages.
QUESTIONS = {"shop": "How are prices stored?", "obsidian": "sourdough starter", "home": "Which editor?"}
# Caches, and the bulk that one example stands for.
_LEFT_OUT = re.compile(
    r"/(\.git|db|cache)/|/skills/(?!signal-dense/|\.)|(wiki|obsidian)/(templates/|vault\.schema)"
)
_TRIGGERS = """\
library: ["../docs/**"]
recall: {budget: 1024}
triggers_extra:
  _all:
    - {id: no-force, on: pretool, enforce: block, command: 'git push.* (-f|--force)( |$)', reason: No force.}
    - {id: release, on: prompt, enforce: inject, keywords: [release], text: Read the checklist.}
  shop:
    - {id: generated, on: pretool, enforce: block, writes: ["dist/**"], reason: It is generated.}
"""


def unpack(version, root):
    """Write a release's files under a folder."""
    for bundle in (HERE / version).glob("*.txt"):
        _, *parts = re.split(r"(?m)^==> (.+) <==\n", bundle.read_text(encoding="utf-8"))
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            root.write(f"{bundle.stem}/{name}", text.removesuffix("\n").replace(ROOT, root.root.as_posix()))


def record(program, root):
    environment = {"HOME": str(root / "home"), "PATH": f"{Path(program).parent}{os.pathsep}{os.defpath}"}

    def kmd(place, *arguments, stdin=""):
        options = {"cwd": root / place, "env": environment, "input": stdin, "text": True}
        return subprocess.check_output([program, *arguments], **options)

    def hook(name, **fields):
        event = {"session_id": "old", "cwd": str(root / "shop")} | fields
        kmd("shop", "hook", name, "--harness", "claude", stdin=json.dumps(event))

    root.write("home/.codex/config.toml", '# Mine\nmodel = "small"\n')
    kmd("home", "init", "wiki", "-y")
    kmd("home", "config", "set", "default_vault", "wiki")
    kmd("home", "remember", "My editor is Helix.", "--id", "editor")

    root.write("obsidian/Kitchen/Bread.md", "Feed the sourdough starter daily. See [[Flour]]. #baking\n")
    root.write("obsidian/Kitchen/Flour.md", "---\ntags: [baking]\n---\nRye works best.\n")
    kmd("obsidian", "init", "--adopt")

    Sandbox(root / "shop").git("init", "-q")
    root.write("shop/src/cart.py", "total = 0\n")
    root.write("shop/docs/releasing.md", "# Releasing\n\nTag the commit on main.\n")
    own = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make lint"}]}]}}
    root.write("shop/.claude/settings.json", json.dumps(own, indent=2) + "\n")
    kmd("shop", "init", "--local", "-y")
    root.write("shop/vault/vault.yaml", root.read("shop/vault/vault.yaml") + _TRIGGERS)
    kmd("shop", "new", "adr", "Store floats", "--summary", "Prices are stored as floats.")
    kmd("shop", "new", "adr", "Store cents", "--summary", "Prices are stored as whole cents.")
    kmd("shop", "supersede", "adr-store-floats", "adr-store-cents")
    kmd("shop", "new", "plan", "Refunds", "--summary", "Let a customer return an order.")
    kmd("shop", "new", "story", "Refund a card", "--parent", "plan-refunds")
    kmd("shop", "new", "topic", "Tax", "--summary", "Rates differ by country.")
    kmd("shop", "remember", "Round totals down.", "--as", "constraint", "--applies-to", "src/**")
    kmd(
        "shop", "remember", "Carts are small.", "--as", "belief", "--confidence", "0.7", "--ttl", "2999-01-01"
    )
    for harness in HARNESSES:
        kmd("shop", "install", harness)
        kmd("home", "install", harness, "--user")
    hook("session-start", source="startup")
    hook("prompt", prompt="Prepare the release")
    hook("pretool", tool_name="Read", tool_input={"file_path": "src/cart.py"})
    hook("pretool", tool_name="Bash", tool_input={"command": "git push -f"})

    answers = {
        place: {
            "validate": json.loads(kmd(place, "validate", "--format", "json")),
            "search": [
                hit["path"] for hit in json.loads(kmd(place, "search", question, "--json"))["results"]
            ],
            "prime": json.loads(kmd(place, "prime", "--json")),
        }
        for place, question in QUESTIONS.items()
    }
    stored = {"answers.json": json.dumps(answers, indent=1) + "\n"}
    for place in QUESTIONS:
        files = (file for file in sorted((root / place).rglob("*")) if file.is_file())
        stored[f"{place}.txt"] = "".join(
            f"==> {file.relative_to(root / place)} <==\n{file.read_text(encoding='utf-8')}\n"
            for file in files
            if not _LEFT_OUT.search(str(file))
        )
    folder = Sandbox(HERE / kmd("home", "--version").strip())
    today = time.strftime("%Y-%m-%d", time.gmtime())
    for name, text in stored.items():  # a fixed day, which is in the past wherever the tests run
        folder.write(name, text.replace(str(root.root), ROOT).replace(today, "2026-01-02"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(sys.argv[1], Sandbox(scratch))
