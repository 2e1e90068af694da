import pytest

from kmd.config.settings import load_config
from kmd.config.starter import starter_template
from kmd.errors import KmdError
from kmd.reports.resources import read_resource, resources
from tests.support import CONFIG

CUSTOM = (
    "{name: incident, signal: What | broke, where: notes/x}, {name: ../../secret, signal: s, where: w}, odd"
)


@pytest.fixture
def config(vault):
    extra = "authoring_rules: ' Ours. '\nsync_protocol_extra: And push.\n"
    vault.write("vault.yaml", CONFIG.replace("glossary]", f"glossary, {CUSTOM}]") + extra)
    return load_config(str(vault.root))


def test_the_guide_follows_the_config(config):
    guide = read_resource(config, "wiki://authoring")
    assert "| What \\| broke | incident | `notes/x` |" in guide
    assert "| — | odd | — |" in guide
    assert "authentication → auth" in guide
    assert "## Authoring rules\n\nOurs.\n\n## Resync protocol" in guide
    assert guide.endswith("\n\nAnd push.")


def test_the_index_lists_every_template(config):
    uris = [resource.uri for resource in resources(config)]
    assert uris[-2:] == ["wiki://templates", "wiki://authoring"]
    assert len(uris) == 14 + 2 + 2
    assert all(f"`{uri}`" in read_resource(config, "wiki://templates") for uri in uris[:-2])


def test_a_vaults_own_template_wins_and_a_missing_one_is_built_in(vault, config):
    vault.write("templates/note.md", "mine\r\n")
    assert read_resource(config, "wiki://template/project/note") == "mine\r\n"
    assert read_resource(config, "wiki://template/project/adr") == starter_template("project-adr.md").decode()
    error = vault.kmd("resource", "wiki://template/incident", status=1).stderr
    assert error.startswith(
        f"kmd resource: template file missing: {vault / 'templates/incident.md'} (wiki://template/incident)"
    )
    assert "wiki://templates" in vault.kmd("resource", "wiki://nope", status=2).stderr


def test_no_name_or_symlink_leads_out_of_the_templates(vault, config):
    secret = vault.write("../secret.md", "hush")
    (vault / "templates").mkdir()
    (vault / "templates/incident.md").symlink_to(secret)
    for name in ("incident", "../../secret"):
        with pytest.raises(KmdError, match="missing"):
            read_resource(config, f"wiki://template/{name}")
