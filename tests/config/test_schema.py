import json

import jsonschema
import pytest

from kmd.config.reading import ConfigError
from kmd.config.settings import load_config, parse_config
from kmd.config.starter import starter_schema
from tests.support import CONFIG, REPOSITORY

TRIGGER = "triggers_extra:\n  shop:\n    - {id: a, %s}\n"


def problems(text):
    with pytest.raises(ConfigError) as caught:
        parse_config("/vault", text)
    return str(caught.value).splitlines()[1:]


def test_the_annotated_example_loads_shows_every_key_and_fits_the_json_schema():
    config = parse_config("/vault", (REPOSITORY / "vault.yaml.example").read_text(encoding="utf-8"))
    schema = json.loads(starter_schema())
    assert set(config.values) == set(schema["properties"])
    jsonschema.Draft7Validator.check_schema(schema)
    jsonschema.validate(config.values, schema)
    assert schema["required"] == ["scopes", "kinds", "statuses", "methodologies", "tags"]
    assert not jsonschema.Draft7Validator(schema).is_valid(config.values | {"scope": {}})


@pytest.mark.parametrize(
    ("extra", "problem"),
    [
        ("libary: [a]", 'libary: unknown key; did you mean "library"? (line 10)'),
        ("library: docs", "library: must be a list, as in [a, b] (line 10)"),
        ("sync_protocol:", "sync_protocol: is empty, but must be text (line 10)"),
        (
            "rules: {dangling-links: off}",
            'rules.dangling-links: unknown rule; did you mean "dangling-link"? (line 10)',
        ),
        (
            "rules: {tag-alias: eror}",
            'rules.tag-alias: "eror" is not allowed; did you mean "error"? (line 10)',
        ),
        ("recall: {budget: '5'}", "recall.budget: must be a whole number (line 10)"),
        ("capture: {remind: yes}", "capture.remind: must be true or false (line 10)"),
        ("builtin_hooks:\n  orient: {text: ''}", "builtin_hooks.orient.text: must not be empty (line 11)"),
        (
            "triggers: {_all: []}",
            "triggers._all: is only allowed under triggers_extra; move it there (line 10)",
        ),
        (
            TRIGGER % "on: prompt, enforce: inject, text: x, keyword: [a]",
            'triggers_extra.shop.0.keyword: unknown key; did you mean "keywords"? (line 12)',
        ),
        (
            TRIGGER % "on: pretool, enforce: block, tool: Bash",
            "triggers_extra.shop.0.reason: is required with `enforce: block`; add it (line 12)",
        ),
    ],
)
def test_each_problem_has_its_place_remedy_and_line(extra, problem):
    assert problems(CONFIG + extra) == [f"  - {problem}"]


def test_a_no_break_space_is_named_even_where_the_yaml_parses():
    first, *_ = problems(CONFIG.replace("shop: {status: active}", "shop:\n    status:\xa0active"))
    assert first.endswith("no-break space for a space; retype it (line 3)")


def test_a_misspelt_required_key_is_one_problem():
    assert problems(CONFIG.replace("statuses:", "Statuses:")) == [
        '  - Statuses: unknown key; did you mean "statuses"? (line 5)'
    ]


def test_a_scope_needs_a_listed_methodology():
    (problem,) = problems(CONFIG.replace("shop: {", "shop: {methodology: ttd, "))
    assert problem.startswith('  - scopes.shop.methodology: "ttd" is not in methodologies')


def test_words_that_older_yaml_would_convert_stay_text():
    config = parse_config("/vault", CONFIG.replace("[auth, cache]", "[no, 1.10]") + "rules: {tag-alias: off}")
    assert (config.canonical_tags, config.rules) == (["no", "1.10"], {"tag-alias": "off"})


def test_a_file_saved_on_windows_is_the_same(vault):
    clean = load_config(str(vault.root))
    vault.write("vault.yaml", "\ufeff" + CONFIG.replace("\n", "\r\n"))
    assert load_config(str(vault.root)) == clean
    vault.write("vault.yaml", CONFIG.encode("utf-16"))
    assert "vault.yaml:1: the file is not UTF-8" in vault.kmd("validate", status=1).stderr


def test_the_checked_copy_is_never_stale_or_trusted_when_damaged(vault):
    root = str(vault.root)
    assert "blog" in load_config(root).scopes
    vault.write("vault.yaml", CONFIG.replace("blog", "wiki"))
    assert "wiki" in load_config(root).scopes
    (copy,) = (vault / ".kmd/state/cache").glob("config-*")
    copy.write_text("[1")
    assert "wiki" in load_config(root).scopes


def test_a_symlink_cannot_carry_state_or_the_config_out_of_the_vault(vault, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (vault / ".kmd/state").symlink_to(elsewhere)
    (vault / ".kmd/db").symlink_to(elsewhere)
    vault.kmd("validate")
    assert list(elsewhere.iterdir()) == []
    (vault / "vault.yaml").rename(elsewhere / "secret.yaml")
    (vault / "vault.yaml").symlink_to(elsewhere / "secret.yaml")
    assert "symlink" in vault.kmd("validate", status=1).stderr
