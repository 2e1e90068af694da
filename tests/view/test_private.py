"""The view is shared, so it holds nothing that git ignores."""

from kmd.view.collect import collect
from kmd.view.document import document
from tests.support import adr, page


def test_ignored_pages_and_images_leave_no_trace(project, kmd):
    project.write(".gitignore", "private/\nadr-walrus.md\n")
    project.write("vault/notes/private/walrus.md", page("[[gone]]", title="Walrus", stale_after="2020-01-01"))
    project.write("vault/notes/private/plan.md", page(title="Walrus"))
    project.write("vault/notes/private/scan.png", "walrus")
    project.write("vault/projects/shop/adr/adr-walrus.md", adr(title="Walrus", applies_to="[src]"))
    project.write("vault/notes/team/plan.md", page())
    project.write("vault/notes/open.md", page("![[scan.png]] [[plan]]"))

    found = project.ask(lambda snapshot: collect(snapshot, None))
    assert [page.path for page in found.pages] == ["notes/open.md", "notes/team/plan.md"]
    html = document(project.config, found).decode().lower()
    assert not [trace for trace in ("walrus", "private/", "data:image/png") if trace in html]
    assert "left out 3 pages that git ignores" in kmd("view", str(project / "vault")).err


def test_a_vault_that_is_ignored_whole_is_shown(project):
    project.write(".gitignore", "vault/\n")
    project.write("vault/notes/a.md", page())
    assert len(project.ask(lambda snapshot: collect(snapshot, None)).pages) == 1


def test_a_scopes_view_holds_its_library_pages(project):
    project.configure('library: ["../docs/**"]')
    project.write("docs/a.md", "[x](gone.md)")
    shop, blog = (project.ask(lambda snapshot, it=it: collect(snapshot, it)).data for it in ("shop", "blog"))
    assert [(card["path"], card["scope"]) for card in shop["pages"]] == [("../docs/a.md", "shop")]
    assert [finding["rule"] for finding in shop["health"]["findings"]] == ["broken-link"]
    assert (blog["pages"], blog["health"]["findings"]) == ([], [])
