import json

import pytest

from kmd.text.yaml_reader import Literal, YamlError, read_yaml


def test_scalars_keep_their_spelling():
    text = "on: no\nv: 1.10\nn: 010\nd: 2031-02-30\nt: 12:30\n404: ~\n<<: x\nq: 'null'\ne:"
    assert read_yaml(text).value == {
        "on": "no",
        "v": "1.10",
        "n": "010",
        "d": "2031-02-30",
        "t": "12:30",
        "404": None,
        "<<": "x",
        "q": "null",
        "e": None,
    }


@pytest.mark.parametrize(("written", "value"), [("010", 10), ("0x1F", 31), ("-1.5", -1.5), ("False", False)])
def test_a_literal_also_has_a_value(written, value):
    assert read_yaml(written).value.value == value
    assert not isinstance(read_yaml(f'"{written}"').value, Literal)


def test_lines_count_from_the_given_one():
    assert read_yaml("a:\n  - x\n\n  - y\nb: 1", first_line=2).lines == {
        ("a",): 2,
        ("a", 0): 3,
        ("a", 1): 5,
        ("b",): 6,
    }


def test_anchors_work_and_tags_build_nothing():
    text = "a: &x [1]\nb: *x\nc: !!python/object/apply:os.getcwd []"
    assert read_yaml(text).value == {"a": ["1"], "b": ["1"], "c": []}


def test_json_with_an_escaped_emoji():
    assert read_yaml(json.dumps({"title": "🗂 a/b"})).value == {"title": "🗂 a/b"}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        ("a: 1\ntitle: Decision: keep it", 2, 'write `title: "Decision: keep it"`'),
        ("a: 1\ntags: [#a, #b]\nb: 2", 2, "write `tags: [a, b]`"),
        ("tags:\n  - @ann", 2, 'write `- "@ann"`'),
        ("tags: [a, b\nb: 2", 1, "close the `[`"),
        ('title: "open\nb: 2', 1, "close the quote"),
        ('title: "a "b" c"', 1, r'write `title: "a \"b\" c"`'),
        ('path: "C:\\dir"', 1, "single quotes"),
        ("tags:\n\t- a", 2, "spaces, not tabs"),
        ("title:Cache\nkind: note", 1, "write `title: Cache`"),
        ("a: 1\nb: 2\na: 3", 3, "also on line 1"),
        ("a: 1\nb: \x07", 2, "control character"),
        ("title: *bold*", 1, 'write `title: "*bold*"`'),
        ("a: &x [*x]", 1, "no anchor"),
        pytest.param("[" * 20_000, 1, "64 levels", id="deep"),
        pytest.param(BOMB, 15, "100,000 nodes", id="bomb"),
        pytest.param("a: " + "x" * 2**20, 1, "1 MiB", id="large"),
    ],
)
def test_a_slip_is_named_with_its_line_and_remedy(text, line, advice):
    with pytest.raises(YamlError) as caught:
        read_yaml(text)
    assert caught.value.line == line
    assert advice in str(caught.value)
