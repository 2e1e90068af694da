"""Each path that a command, a hook or a tool gives opens from where its reader stands."""

import json
import re

import pytest

from kmd.server.live_vault import LiveVault
from kmd.server.tools import Prime, Search
from tests.project import Project, gate
from tests.support import adr, page

_FILE = re.compile(r"(?:\b[A-Z]:)?[\w./-]*(?:\w\.md|\w\.py|\.gitignore|vault\.yaml(?=:\d))")
_QUOTED = re.compile(r'"[^"]*"|`[^`]*`|\[\[.*?\]\]')  # as a page or the user wrote it
_ADRS = "projects/shop/adr"
_PAGES = {
    f"{_ADRS}/adr-cache.md": adr("A walrus.", title="Walrus cache", applies_to='["src/**"]'),
    f"{_ADRS}/adr-new.md": adr(supersedes="adr-cache"),
    "notes/walrus.md": page("A walrus. [[adr-cache#Gone]] [[adr-cache#^gone]] [a](x/twin.md) [b](Old.md)"),
    "notes/seal.md": page("[[adr-cache]] [[twin]]", contradicts="walrus"),
    "notes/former.md": page("A walrus.", superseded_by="walrus"),
    "notes/broken.md": page("[[gone]]"),
    "notes/garbled.md": "---\ntitle: [\n---\n",
    "notes/old.md": page("A walrus.", memory="fact", stale_after="2026-01-03"),
    "notes/a/twin.md": page("The same few words."),
    "notes/b/twin.md": page("The same few words."),
    "research/untitled.md": page(title=None),
}


class Reader(Project):
    """One who stands in a folder of `checkout`, whose vault is `vault`."""

    def opens(self, text):
        named = _FILE.findall(_QUOTED.sub("", text))
        assert named, text
        assert [path for path in named if not (self / path).is_file()] == [], text

    def has_files(self, data):
        """Check that each `path` and `paths` has files beside it that open, and count them."""
        if not isinstance(data, dict):
            return sum(map(self.has_files, data)) if isinstance(data, list) else 0
        files = [data["file"]] if "path" in data else data["files"] if "paths" in data else []
        files += data["superseded_by_files"] if data.get("superseded_by") else []
        assert [file for file in files if not (self / file).is_file()] == []
        return len(files) + sum(map(self.has_files, data.values()))


@pytest.fixture(params=["top", "subfolder", "vault", "worktree", "vault elsewhere"])
def reader(tmp_path_factory, monkeypatch, request):
    outer = tmp_path_factory.mktemp("outer")
    project = Project(outer / "project")
    project.git("init", "-q")
    project.triggers(gate(command="^drop", page="former"), gate("idle", adds="debugger", page="walrus"))
    project.write("vault/vault.yaml", project.read("vault/vault.yaml") + "recall: {}\n")
    project.write("src/a.py", "")
    project.write(".gitignore", "private*\n")
    for path, text in _PAGES.items():
        project.write(f"vault/{path}", text)
    project.commit("Start", 3)
    checkout, vault = project.root, project / "vault"
    if request.param == "worktree":
        project.git("worktree", "add", "-q", checkout := outer / "other")
        vault = checkout / "vault"
    elif request.param == "vault elsewhere":
        project.write("vault/vault.yaml", project.read("vault/vault.yaml").replace("'.'", f"'{checkout}'"))
        (project / ".kmd").rename(project / "unused")
        monkeypatch.setenv("WIKI_VAULT", str(vault := vault.rename(outer / "wiki")))
        project.commit("Move the vault out", 4)
    reader = Reader(checkout / {"subfolder": "src", "vault": "vault/notes"}.get(request.param, "."))
    reader.checkout, reader.vault = checkout.resolve(), vault.resolve()
    return reader


def test_commands(reader, kmd, monkeypatch):
    def said(*arguments):
        done = kmd(*arguments, cwd=reader.root, status=None)
        return done.out + done.err

    source = str(reader.checkout / "src/a.py")
    (reader.checkout / "src/a.py").write_text("debugger\n")
    for arguments in (
        ["prime", "shop", "--task", "walrus"],
        ["prime", "--file", source],
        ["reflect"],
        ["links", "seal"],
        ["links", "seal", "--to", "walrus"],
        ["links", "--orphans"],
        ["search", "walrus"],
    ):
        assert reader.has_files(json.loads(said(*arguments, "--json")))
        with monkeypatch.context() as patch:
            patch.setattr("sys.stdout.isatty", lambda: True)
            reader.opens(said(*arguments))
    for command in ("validate", "check"):
        assert reader.has_files(json.loads(said(command, "--format", "json")))
        reader.opens(said(command))
    reader.opens("\n".join(re.findall("(?m)^(?:held|skipped) .*", said("doctor"))))
    [dangling] = json.loads(said("links", "broken", "--json"))["outgoing"]
    assert "file" not in dangling
    for arguments in (
        ["sync"],
        ["links", "twin"],
        ["links", "old", "--to", "walrus"],
        ["new", "note", "Walrus"],
        ["new", "story", "A step", "--parent", "walrus"],
        ["new", "note", "Private thoughts"],
        ["mv", "seal", "walrus"],
        ["mv", "seal", "seal"],
        ["mv", "former", "walrus", "--merge"],
        ["mv", "garbled", "walrus", "--merge"],
        ["mv", "seal", "old", "--merge"],
        ["supersede", "walrus", "former"],
        ["supersede", "walrus", "private-thoughts"],
        ["remember", "Seals eat fish.", "--id", "seals", "--applies-to", "src/**", "--applies-to", "!src/b"],
        ["remember", "Seals eat fish.", "--id", "seals", "--applies-to", "src/b"],
        ["validate", "--fix"],
        ["supersede", "old", "walrus"],
    ):
        reader.opens(said(*arguments))
    diff = said("supersede", "seal", "walrus", "--dry-run")
    reader.opens(" ".join(re.findall(r"(?m)^(?:---|\+\+\+) (?:[ab]/)?(.*)", diff)))
    reader.opens(said("mv", "walrus", "narwhal").partition("->")[2])


def test_hooks(reader):
    def said(event, **fields):
        output = reader.hook(event, harness="claude", **fields).stdout or ""
        return output.replace('\\"', "`").replace('"', " ").replace("\\n", "\n")

    def call(event, tool, file, **more):
        return said(event, tool_name=tool, tool_input={"file_path": str(file), **more})

    said("session-start")
    reader.opens(said("prompt", prompt="What did we decide about the walrus cache?"))
    reader.opens(call("pretool", "Read", reader.checkout / "src/a.py"))
    reader.opens(said("pretool", tool_name="Bash", tool_input={"command": "drop"}))
    (fresh := reader.vault / "notes/fresh.md").write_text(text := page("`src/gone.py` [[walrus#Gone]]"))
    call("pretool", "Write", fresh, content=text)
    reader.opens(feedback := call("posttool", "Write", fresh, content=text))
    assert "which does not exist" in feedback
    (reader.checkout / "src/b.py").write_text("debugger\n")
    said("posttool", tool_name="Bash", tool_input={"command": "make"})
    reader.opens(said("stop"))
    reader.opens(said("session-start", source="compact"))
    (reader.vault / "vault.yaml").write_text("scopes: [")
    assert reader.has_files(json.loads(reader.hook("posttool", tool_name="Bash", tool_input={}).stdout))


def test_tools(reader):
    vault = LiveVault(str(reader.vault), str(reader.root))
    for tool in (Prime(task="walrus"), Prime(file=str(reader.checkout / "src/a.py"))):
        reader.opens(tool.call(vault).content[0].text)
    assert reader.has_files(Search(query="walrus", all_vaults=True).call(vault).structured_content)
