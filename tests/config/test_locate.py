import pytest

from kmd.config.locate import NoVaultError, locate
from kmd.config.reading import ConfigError
from kmd.system.checkout import checkout_root
from tests.support import CONFIG, Sandbox, page


def test_each_rank_beats_those_below_it(sandbox, home, monkeypatch):
    project = str(sandbox / "project/src")

    def chosen(positional=None, default_root=None):
        root, source = locate(positional, project, default_root)
        return root.removeprefix(f"{sandbox.root}/"), source

    with pytest.raises(NoVaultError):
        chosen()
    Sandbox(home).write(".kmd/config.yaml", f"default_vault: {sandbox / 'global'}")
    monkeypatch.setenv("WIKI_VAULT", "")
    assert chosen() == ("global", "global config (default_vault)")
    monkeypatch.setenv("WIKI_VAULT", str(sandbox / "env"))
    assert chosen(default_root="") == ("env", "$WIKI_VAULT")
    flag = str(sandbox / "flag")
    sandbox.write("project/vault.yaml", CONFIG)
    assert chosen(default_root=flag) == ("flag", "--default-root")
    sandbox.write("project/.kmd/config.yaml", "# nothing yet\n")
    assert chosen(default_root=flag) == ("project", "project tier (convention)")
    sandbox.write("project/vault/vault.yaml", CONFIG)
    assert chosen() == ("project/vault", "project tier (convention)")
    sandbox.write("project/.kmd/config.yaml", "vault: docs")
    assert chosen() == ("project/docs", "project tier (config)")
    sandbox.write("project/.kmd/config.local.yaml", "vault: ${UNSET_HERE:-../mine}")
    assert chosen() == ("mine", "project tier (local config)")
    assert chosen(str(sandbox / "named")) == ("named", "positional")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vault: ${UNSET_HERE}/x", "is not set"),
        ("\nvalut: x", ':2: unknown key "valut"'),
        ("vault:", "must be a path"),
        ("vault: [", ":1: invalid YAML"),
    ],
)
def test_a_bad_project_config_is_named(sandbox, text, message):
    sandbox.write(".kmd/config.yaml", text)
    with pytest.raises(ConfigError, match=message):
        locate(None, str(sandbox.root))


def test_the_kmd_home_is_never_a_project(home):
    user = Sandbox(home)
    user.kmd("init", "notes", "--set-default")
    user.write("code/app/main.py", "")
    shown = user.json("config", "--json", cwd="code/app")
    assert (shown["vault"], shown["source"]) == (str(user / "notes"), "global config (default_vault)")
    assert shown["index"].startswith(str(user / ".kmd/db/notes-"))


def test_an_unmarked_vault_is_mentioned(sandbox):
    sandbox.write("vault.yaml", CONFIG)
    assert "create a .kmd folder" in sandbox.kmd("validate", status=1).stderr
    assert sandbox.kmd("validate", env={"WIKI_VAULT": str(sandbox.root)}).stderr == ""


def test_config_set_get_and_unset_keep_the_rest_of_the_file(vault, home):
    user = Sandbox(home)
    user.write(".kmd/config.yaml", "# mine\r\ndefault_vault: /old  # why\r\n")
    assert vault.kmd("config", "set", "default_vault", ".").stdout == f"default_vault: {vault.root}\n"
    assert user.read(".kmd/config.yaml") == f'# mine\r\ndefault_vault: "{vault.root}"  # why\r\n'
    assert user.kmd("config", "get", "default_vault").stdout == f"{vault.root}\n"
    user.kmd("config", "unset", "default_vault")
    assert user.read(".kmd/config.yaml") == "# mine\r\n# why\r\n"
    assert user.kmd("config", "get", "default_vault", status=1).stdout == ""
    user.kmd("config", "unset", "default_vault", status=1)
    user.kmd("config", "set", "default_vault", "nowhere", status=1)
    user.kmd("config", "set", "other", "x", status=2)


def test_config_shows_four_lines_and_creates_no_index(vault):
    index = vault / ".kmd/db/index.db"
    lines = [f"vault: {vault.root}", f"index: {index}", "synced: never", "source: project tier (convention)"]
    assert vault.kmd("config").stdout.splitlines() == lines
    assert not index.exists()


def test_with_no_vault_config_lists_the_machines_indexes(sandbox):
    sandbox.kmd("config", status=1)
    sandbox.kmd("db", "reset", status=2)
    sandbox.kmd("init", "wiki")
    sandbox.kmd("sync", "wiki")
    assert sandbox.kmd("config").stdout.startswith(f"vault: {sandbox / 'wiki'}\nindex: ")


def test_two_vaults_beside_one_kmd_folder_have_an_index_each(sandbox):
    (sandbox / ".kmd").mkdir()
    for name in ("vault", "other"):
        sandbox.write(f"{name}/vault.yaml", CONFIG)
        sandbox.write(f"{name}/notes/{name}.md", page())
        sandbox.kmd("sync", name)
    assert sandbox.kmd("db", "reset").stdout == f"deleted {sandbox / '.kmd/db'}\n"
    assert sandbox.json("config", "--json")["synced"] is None
    assert "0 changed, 1 unchanged" in sandbox.kmd("sync", "other").stdout
    assert sandbox.kmd("db", "reset").stdout.startswith("no index")


def test_state_in_a_kmd_folder_made_by_hand_stays_out_of_git(vault):
    vault.git("init", "-q")
    vault.kmd("validate")
    assert vault.git("status", "--porcelain", "--untracked-files=all") == "?? vault.yaml\n"


def test_an_empty_git_folder_counts_only_where_there_is_no_other(sandbox):
    (sandbox / "shared/.git").mkdir(parents=True)
    assert checkout_root(str(sandbox / "shared/src")) == str(sandbox / "shared")
    (sandbox / "shared").chmod(0o1777)
    assert checkout_root(str(sandbox / "shared/src")) is None
    sandbox.git("init", "-q")
    (sandbox / "docs/.git").mkdir(parents=True)
    assert checkout_root(str(sandbox / "docs")) == str(sandbox.root)
