from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kmd.triggers import regexes

# Each answer is what Node gives for `new RegExp(pattern).test(text)`.
AS_IN_JAVASCRIPT = [
    (r"(?<verb>push|pull) \k<verb>", "push push", True),
    (r"(?<verb>push|pull) \k<verb>", "push pull", False),
    (r"(?<$a>x)\1", "xx", True),
    (r"(a)?b\1c", "bc", True),
    (r"(?<=git\s+)tag", "git   tag", True),
    (r"(?<!git\s+)tag", "git   tag", False),
    (r"a[^]b", "a\nb", True),
    (r"a[]", "a", False),
    (r"a.b", "a\rb", False),
    (r"tag$", "tag\n", False),
    (r"^tag", "x\ntag", False),
    (r"\btag\b", "étagé", True),
    (r"^\w+$", "é", False),
    (r"^[\w-.]+$", "a-b.c", True),
    (r"[^\W\d]", "1é", False),
    (r"\W", "é", True),
    (r"[\W]", "é", True),
    (r"\d", "٣", False),
    (r"\s", "\u00a0", True),
    (r"\A\Z\e\/", "AZe/", True),
    (r"\p{L}", "p{L}", True),
    (r"a{,2}", "a{,2}", True),
    (r"ab{0,2}c", "ac", True),
    (r"ab?c", "ac", True),
    (r"ab*", "a", True),
    (r"ab|cd", "cd", True),
    (r"[[a&&b]", "&", True),
    (r"\x41\u00e9\cJ\0\101", "Aé\n\0A", True),
    (r"\ud83d\ude80", "🚀", True),
    (r"\B", "", True),
]
ENDLESS = r"^(a|a?)+(a+)+\1$"


@pytest.mark.parametrize(("pattern", "text", "expected"), AS_IN_JAVASCRIPT)
def test_a_pattern_means_what_it_did_in_javascript(pattern, text, expected):
    assert regexes.syntax_error(pattern) is None
    assert regexes.found([pattern], [text]) is expected


def test_case_is_ignored_beyond_ascii():
    assert regexes.found(["релиз"], ["РЕЛИЗ"], ignore_case=True)


@pytest.mark.parametrize("pattern", ["(", "a)", "[a", "*a", "a\\", "[z-a]", "(?<name"])
def test_a_syntax_error_is_named(pattern):
    assert regexes.syntax_error(pattern)


@pytest.mark.parametrize("pattern", [r"\1(a)", r"(?<=(a)\1)b", r"[\ud800-\udbff]", "a{99999999999}"])
def test_good_javascript_with_no_python_equal_is_no_syntax_error(pattern):
    assert regexes.syntax_error(pattern) is None
    assert regexes.incompatibility(pattern)
    with pytest.raises(regexes.Unusable):
        regexes.found([pattern], ["a"])


def test_an_endless_pattern_is_stopped():
    with pytest.raises(regexes.Unusable, match="250 ms"):
        regexes.found([ENDLESS], ["a" * 200 + "!"])


def test_an_endless_pattern_is_stopped_where_there_is_no_timer():
    with ThreadPoolExecutor() as pool, pytest.raises(regexes.Unusable, match="250 ms"):
        pool.submit(regexes.found, [ENDLESS], ["a" * 200 + "!"]).result()


@given(st.text(r"ab1()[]{}^$.*+?|\<>=!:,-kwdux", max_size=12), st.text("ab1-", max_size=5))
def test_any_pattern_gets_an_answer_or_a_reason(pattern, text):
    if not (regexes.syntax_error(pattern) or regexes.incompatibility(pattern)):
        assert regexes.found([pattern], [text]) in (True, False)
