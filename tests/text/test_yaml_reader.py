import json

import pytest

from kmd.text.yaml_reader import Literal, YamlError, read_spans, read_yaml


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


def test_a_tag_that_is_not_text_is_an_error_like_any_other():
    with pytest.raises(YamlError, match="in quotes") as caught:
        read_yaml("a: 1\nb: !x%ED%A0%80 y")
    assert caught.value.line == 2


def test_spans_hold_whatever_the_text_holds():
    text = 'é: "\\ud83d\\ude80 \x92🚀"\r\n\t#\r\nb:\r\n  - x\u2028y # no\r\n  - [z]\r\n\r\nc: &n |\r\n  t\r\n'
    spans = read_spans(text)[1]
    assert [(text[slice(*spans[key,].key)], text[spans[key,].start : spans[key,].end]) for key in "ébc"] == [
        ("é", '"\\ud83d\\ude80 \x92🚀"'),
        ("b", "- x\u2028y # no\r\n  - [z]"),
        ("c", "&n |\r\n  t"),
    ]


def test_json_with_an_escaped_emoji():
    assert read_yaml(r"'\ud83d\ude80'").value == r"\ud83d\ude80"
    assert read_yaml(json.dumps({"title": "🗂 a/b"})).value == {"title": "🗂 a/b"}


@pytest.mark.parametrize("pasted", ["\u2028", "\u2029", "\x85", "\x92"])
def test_only_a_newline_ends_a_line(pasted):
    document = read_yaml(f'a: x{pasted}y\nb: "x{pasted}y"\nc: 1')
    assert document.value == {"a": f"x{pasted}y", "b": f"x{pasted}y", "c": "1"}
    assert document.lines["c",] == 3


def test_a_tab_may_stand_on_a_blank_line_or_before_a_comment():
    assert read_yaml("a: x\r\n\t\r\nb: y\n\t# why\nc: z").value == {"a": "x", "b": "y", "c": "z"}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        ("a: 1\ntitle: Decision: keep it", 2, 'write `title: "Decision: keep it"`'),
        ("a: 1\ntags: [#a, #b]\nb: 2", 2, "write `tags: [a, b]`"),
        ("a: 1\ntags: [#ops, db]\n", 2, "`#` starts a comment"),
        ("tags: [c#, #db]\nsources: []\nb:\n  - x\n", 1, "write `tags: [c#, db]`"),
        ("a: 1\n\n{title: A, tags: [#a]}\n", 3, "`#` starts a comment"),
        ("see:\n  - [berth #12]\n\n", 2, "the text that holds it in quotes"),
        ("a: [x] # [y\nb: ['#', z]\ntags: [a,\n", 3, "close the `[`"),
        ("tags:\n  - @ann", 2, 'write `- "@ann"`'),
        ("tags: [a, b\nb: 2", 1, "close the `[`"),
        ('title: "open\nb: 2', 1, "close the quote"),
        ('title: "a "b" c"', 1, r'write `title: "a \"b\" c"`'),
        ('path: "C:\\dir"', 1, "single quotes"),
        ("tags:\n\t- a", 2, "spaces, not tabs"),
        ("title:Cache\nkind: note", 1, "write `title: Cache`"),
        ("title:\xa0Cache\ntags: [a]", 1, "no-break space"),
        ("a: 1\ntags:\n\xa0\xa0- a\nb: 2", 3, "no-break space"),
        ("```yaml\na: 1\n```", 1, "Markdown fence"),
        ("title: “a: b”", 1, 'write `title: "a: b"`'),
        pytest.param("a: x" + " " * 500_000 + "y: z", 1, "double quotes", id="spaces"),
        ("a: 1\nb: 2\na: 3", 3, "also on line 1"),
        ("a: 1\nb: \x07", 2, "control character"),
        ("title: *bold*", 1, 'write `title: "*bold*"`'),
        ("a: &x [*x]", 1, "no anchor"),
        pytest.param("[" * 20_000, 1, "64 levels", id="deep"),
        pytest.param(BOMB, 15, "100,000 nodes", id="bomb"),
        pytest.param("a: " + "x" * 2**20, 1, "1 MiB", id="large"),
    ],
)
def test_a_syntax_error_is_named_with_its_line_and_remedy(text, line, advice):
    with pytest.raises(YamlError) as caught:
        read_yaml(text)
    assert caught.value.line == line
    assert advice in str(caught.value)
