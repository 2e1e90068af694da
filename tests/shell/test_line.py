import shlex
import shutil
import subprocess
import sys
from importlib.machinery import PathFinder

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kmd.shell import syntax
from kmd.shell.line import commands
from kmd.triggers.call import Call
from kmd.triggers.matchers import match_call
from kmd.triggers.trigger import Trigger
from tests.project import gate

PIECES = [
    *" \t\n;&|()<>{}[]$`'\"\\#=*~!,-\0é\ud800",
    *[
        "<<E",
        "\nE\n",
        "$(",
        "&&",
        "<<<",
        " -c ",
        " -i ",
        " -r ",
        " -- ",
        "a",
        "x=",
        "$x",
        "for x in ",
        "; do ",
    ],
    *[
        f"{name} "
        for name in [
            "cd",
            "rm",
            "cp",
            "mv",
            "sed",
            "tar",
            "git",
            "find",
            "xargs",
            "env",
            "sudo",
            "bash",
            "eval",
            "python",
            "perl",
            "case",
            "npx",
        ]
    ],
]


def read(line):
    return [min(command.spellings(), key=len) for command in commands(line, "/work") if command.words]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("""git  commit -m "it's" --author "A B" ''""", ["""git commit -m 'it'"'"'s' --author 'A B' ''"""]),
        ('rm -rf "$HOME" ~/x "*" HEAD^', ["rm -rf $HOME ~/x * HEAD^"]),
        ("sudo -u a env X=1 /bin/ls", ["sudo -u a env X=1 /bin/ls", "env X=1 /bin/ls", "ls"]),
        ("touch a{1,2} '{a,b}' {} my\\ file", ["touch a1 a2 {a,b} {} 'my file'"]),
        ('for f in a b; do echo "$f $f"; done', ["echo 'a a'", "echo 'b b'"]),
    ],
)
def test_words_are_joined_by_spaces_and_quoted_only_where_needed(line, expected):
    assert read(line) == expected


def test_a_long_or_deep_line_is_read_to_its_end():
    assert read(" && ".join(["true"] * 3000) + " && git push")[-1] == "git push"
    assert read("echo " + "$(echo " * 300 + ")" * 300 + "; git push")[-1] == "git push"


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_line_breaks_the_reader_or_hides_the_command_before_it(line):
    call = Call("Bash", {"command": f"touch guarded\n{line}"}, "/work", lambda: ["/work"])
    assert match_call(Trigger.read(gate(command="touch guarded")), call) == "hit"
    assert match_call(Trigger.read(gate(writes=["guarded"])), call) == "hit"


@settings(max_examples=300)
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_categories=["Co"], exclude_characters="\0\r"))))
def test_quoted_text_is_only_ever_a_word(words):
    assert [command.words for command in commands(shlex.join(["echo", *words]), "/work")] == [
        ["echo", *words]
    ]


def test_the_grammar_loads_without_its_private_module(monkeypatch):
    class Finder(PathFinder):
        @classmethod
        def find_spec(cls, name, path=None):
            return None if name.endswith("._binding") else super().find_spec(name, path)

    Finder.__name__ = "PathFinder"
    monkeypatch.setattr("sys.meta_path", [*sys.meta_path, Finder])
    syntax._parser.cache_clear()
    assert read("make && git push") == ["make", "git push"]


OPENINGS = ["<<E", "<<'E'", '<< "E"', "<<-E", "<<\\E"]
BODY_LINES = ["touch prose", "it's", 'a "b', " E", "Else", "$(touch expanded)", "", "# (", "a <<E"]


@st.composite
def heredoc_lines(draw):
    count = draw(st.integers(1, 3))
    line = "cat " + draw(st.sampled_from(OPENINGS))
    for _ in range(count - 1):
        line += draw(st.sampled_from([" ", "; cat ", " && cat ", " | cat ", " 3"]))
        line += draw(st.sampled_from(OPENINGS))
    line += draw(st.sampled_from(["", ";", "; touch beside", " && touch beside", " > beside", ">beside"]))
    for _ in range(count):
        line += "\n".join(["", *draw(st.lists(st.sampled_from(BODY_LINES), max_size=3)), "E"])
    return line + draw(st.sampled_from(["", "\ntouch after"]))


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("bash"), reason="compares with GNU bash")
@settings(max_examples=200, deadline=None)
@given(heredoc_lines())
def test_heredocs_are_read_as_bash_reads_them(tmp_path_factory, line):
    folder = tmp_path_factory.mktemp("bash")
    subprocess.run(["bash", "-c", line], cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    written = Call("Bash", {"command": line}, str(folder), list).written
    assert {*written} == {str(file) for file in folder.iterdir()}
