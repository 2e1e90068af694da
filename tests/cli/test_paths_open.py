"""Each path that a command, a hook or a tool gives opens from where its reader stands."""

import glob
import json
import re

import pytest

from kmd.server.live_vault import LiveVault
from kmd.server.tools import Prime, Search
from tests.project import Project, gate
from tests.support import adr, page

_FILE = re.compile(r"(?:\b[A-Z]:)?[\w./-]*(?:\w\.(?:md|py|json|toml|js)\b|\.gitignore|vault\.yaml(?=:\d))")
_QUOTED = re.compile(r'"[^"]*"|`[^`]*`|\[\[.*?\]\]')  # as a page or the user wrote it
_TWINS = {
    "path": "file",
    "paths": "files",
    "from_path": "from_file",
    "to_path": "to_file",
    "held_paths": "held_files",
    **{key: f"{key}_files" for key in ("superseded_by", "blocked_by", "near_task", "held", "outdated")},
}
_ADRS = "projects/shop/adr"
_PLANS = "projects/shop/plan"
_BLOCKERS = [f"story-{number}-{'long-' * 16}name" for number in range(5)]


def _story(blockers):
    keys = {"triage_state": "needs-info", "category": "bug", "sources": "[]", "blocked_by": blockers}
    return page(kind="story", scope="shop", status="active", parent="plan-cart", **keys)


_PAGES = {
    f"{_PLANS}/plan-cart.md": page(kind="plan", scope="shop", status="active", summary="A cart."),
    f"{_PLANS}/cart/story-last.md": _story(str(_BLOCKERS)),
    **{f"{_PLANS}/cart/{name}.md": _story("[]") for name in _BLOCKERS},
    "projects/blog/adr/adr-post.md": adr("[[adr-cache]]", scope="blog"),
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
        assert not re.search(r"/[\w.-]*…", text)
        assert [path for path in named if not (self / path).is_file()] == [], text

    def has_files(self, data):
        """Check that each key that names pages has one beside it whose files open, and count those."""
        if not isinstance(data, dict):
            return sum(map(self.has_files, data)) if isinstance(data, list) else 0
        files = []
        for key, twin in _TWINS.items():
            if data.get(key) and (key != "held" or isinstance(data[key], list)):
                files += data[twin] if isinstance(data[twin], list) else [data[twin]]
        files += data["governed_files"] if "marks" in data else []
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
    project.write("src/old.py", "debugger\n")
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
    for budget in range(1, 600, 75):
        reader.opens(said("prime", "shop", "--budget", str(budget)))
    (reader.vault / "notes/lost.md").write_text(page("[a](x/twin.md)", superseded_by="seal"))
    for arguments in (["validate"], ["check"], ["check", "--history", "5"]):
        assert reader.has_files(json.loads(said(*arguments, "--format", "json")))
        reader.opens(said(*arguments))
    health = json.loads(said("doctor", "--json"))["pages"]
    assert reader.has_files(health)
    assert reader.has_files({"paths": health["skipped"], "files": health["skipped_files"]})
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
    for arguments in (
        ["install", "claude", "codex"],
        ["install", "opencode", "--user"],
        ["supersede", "seal", "walrus"],
    ):
        diff = said(*arguments, "--dry-run")
        said(*arguments)
        reader.opens(" ".join(re.findall(r"(?m)^(?:---|\+\+\+) (?:[ab]/)?(.*)", diff)))
    reader.opens(said("mv", "walrus", "narwhal").partition("->")[2])


@pytest.mark.parametrize("folder", [".", "src"])
def test_init(tmp_path, kmd, folder):
    project = Project(tmp_path / "project")
    project.git("init", "-q")
    for path in ("README.md", "CHANGELOG.md", "docs/a.md", "src/b.md", "tests/c.md"):
        project.write(path, "# A page\n")
    here = project / folder

    def opens(text, pattern, count):
        places = [place for listed in re.findall(pattern, text) for place in listed.split(", ")]
        assert len(places) == count, text
        assert [place for place in places if not glob.glob(place, root_dir=here)] == []

    said = kmd("init", "--local", "-y", cwd=here).out
    opens(said, r"(?:found |left out .*?\()(.*?)\)?: ", 5)
    opens(said, r"(?: in|commit|(?<=/) and) (\S+(?:\.md|\.yaml|/))(?=[,\s])", 5)
    project.write("rfcs/a.md", "# A page\n")
    project.write(".gitignore", "templates/\n")
    opens(kmd("init", "--upgrade", cwd=here, status=1).out, r"(?:found|un-ignore:) (\S+?):? ", 2)


def test_an_interrupted_change_that_is_finished_from_another_folder(vault, kmd, monkeypatch):
    vault.write("notes/old.md", page())
    vault.write("notes/a.md", page("[[old]]"))
    with monkeypatch.context() as patch:
        patch.setattr("kmd.system.files.write_if_unchanged", lambda *_: False)
        kmd("mv", "old", "new", status=1)
    said = kmd("remember", "A fact", cwd="notes").err
    Reader(vault / "notes").opens(said.partition("->")[2])


def test_an_annotation_names_a_second_page_from_the_workspace(vault, kmd, monkeypatch):
    vault.write("notes/a.md", page("[[b#Gone]]"))
    vault.write("notes/b.md", page())
    monkeypatch.setenv("GITHUB_WORKSPACE", str(vault.root))
    Reader(vault.root).opens(kmd("validate", "--format", "github", cwd="notes").out)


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
