"""The shortcuts change nothing but the time taken."""

import random

from kmd.vault.markdown import scan, uncommented
from kmd.view import syntax
from kmd.view.shortcuts import hastened

PIECES = [
    *("\n", "\n", "\n\n", " ", "    ", "\t", "word", "é", "# ", "> ", "- ", "+ ", "* ", "7. ", "0) ", "[ ] "),
    *(
        "---",
        "***",
        "___",
        "===",
        "```",
        "~~~",
        "$$",
        "$",
        "`",
        "*",
        "_",
        "~~",
        "==",
        "\\",
        "&amp;",
        "!",
        "]",
    ),
    *("[[a]]", "![[a]]", "[a]", "[a]: b", '[a](b "c")', "![a](b)", "[^n]", "[^n]: ", "^[a]", "^id", "[!tip]"),
    *("<b>", "<a:b>", "<http://a>", "|a|\n|-|\n", "%%", "<!--", "-->", "<pre>"),
]
TEXTS = ["".join(random.Random(seed).choices(PIECES, k=1 + seed % 24)) for seed in range(1500)]


def test_the_tokens_are_the_same():
    plain, quick = syntax.parser(), hastened(syntax.parser())
    for text in TEXTS:
        assert quick.parse(text) == plain.parse(text), text


def test_what_is_left_out_is_what_the_scanner_takes_for_comments():
    for text in TEXTS:
        kept = bytes(byte for byte, shown in zip(text.encode(), scan(text).visible, strict=True) if shown)
        assert uncommented(text) == kept.decode(), text
