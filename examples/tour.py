"""Run the walk-through's commands on the example repository, in a scratch folder: `make demo`."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent
WALKTHROUGH = EXAMPLES.parent / "docs/walkthrough.md"

# A command goes on after a line that ends in a pipe, and to the end of a heredoc.
_STEP = re.compile(r"^\$ (.*<<'EOF'\n(?:.*\n)*?EOF|(?:.*\|\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def steps(markdown: str) -> list[tuple[str, str]]:
    """List the commands of the `console` blocks, each with the output that is shown for it."""
    blocks = re.findall(r"^```console\n(.*?)^```", markdown, re.DOTALL | re.MULTILINE)
    return [step for block in blocks for step in _STEP.findall(block)]


class Shop:
    """The example repository. It has its own home folder, so that no real settings are touched."""

    def __init__(self, scratch: Path) -> None:
        self.root = scratch.resolve() / "shop"
        (home := scratch / "home").mkdir(exist_ok=True)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self._environment = {"HOME": str(home), "PATH": path, "PYTHONPATH": str(EXAMPLES.parent)}
        subprocess.run(["sh", EXAMPLES / "shop.sh", self.root], env=self._environment, check=True)

    def run(self, command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["sh", "-c", command],
            cwd=self.root,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )


def main() -> None:
    shop = Shop(Path(tempfile.mkdtemp(prefix="kmd-demo-")))
    for section in WALKTHROUGH.read_text(encoding="utf-8").split("\n## ")[1:]:
        if commands := steps(section):
            print(f"\n===== {section.splitlines()[0]} =====")
        for command, _ in commands:
            print(f"\n$ {command}\n{shop.run(command).stdout}", end="", flush=True)
    print(f"\ndocs/walkthrough.md explains each step. The repository is yours to explore: {shop.root}")


if __name__ == "__main__":
    main()
