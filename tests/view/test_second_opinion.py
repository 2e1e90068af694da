"""Two parsers, one meaning of "link": markdown-it-py must see the links that kmd's scanner sees.

The reader takes comments, math and `<pre>` from the scanner, so those show only that it can.
"""

import random
import re

import pytest

from kmd.vault.markdown import link_to, scan
from kmd.view import syntax
from tests.support import REPOSITORY

PARSER = syntax.parser()

INLINES = [
    *("[[@]]", "[[@|label]]", "[[dir/@#Head ing]]", "[[@#^block]]", "[[#@]]", "![[@.png]]", "[[ @ é ]]"),
    *("[x](@.md)", "[x](@%20b.md#part)", "[x](<@ b.md>)", '[x](../@.md "title")', "![x](@.png)", "[x][ref]"),
    *("[[x]](@.md)", "[![x](@.png)](@.md)", "[x](@\\(1\\).md)", "[x](@&amp;b.md)", "**[[@]]**", "==[[@]]=="),
    *("`[[@]]`", "``a ` [x](@.md)``", "\\[[@]]", "\\\\[[@]]", "\\[x](@.md)", "$[[@]]$", "%% [[@]] %%"),
    *("a<!-- [x](@.md) -->", "[x](https://example.com/@)", "<https://example.com/@>", "[[]]", "[[## @]]"),
    *("[@]", "日本語", "word", "a < b", "[[@", "[x] (@.md)"),
    *(
        "$5 to [$20](@.md)",
        "$5-$10",
        "$HOME/[[@]]/$USER",
        "$$[[@]]$$",
        "[[@|$x$]]",
        "<code>[[@]] [x](@.md)</code>",
    ),
    *('<a href="@.md#h">x</a>', "<img alt='a > b' src='@.png'>", '`<a href="@.md">`', '\\<img src="@.png">'),
    *('<code><a href="@.md">x</a></code>', '<a href="https://example.com/@">x</a>', "<!-- c --> [x](@.md)"),
]
BLOCKS = [
    *(
        "{}",
        "{}\n{}",
        "# {}",
        "{}\n===",
        "> {}\n> {}",
        "> [!note] {}\n>\n> {}",
        "- {}\n  - {}",
        "1. {}\n\n   {}",
    ),
    *("- [ ] {}", "```\n{}\n```", "~~~md\n{}\n```\n{}\n~~~", "text\n\n    {}", "> ```\n> {}\n> ```"),
    *(
        "- a\n\n  ```\n  {}\n  ```",
        "$$\n[[math]]\n$$",
        "| a | b |\n|---|---|\n| [[cell\\|x]] | [x](cell.md) |",
    ),
    *("<details><summary>{}</summary>\n{}\n</details>", "<div>\n{}\n</div>", "> <div>\n> {}", "- <p>{}</p>"),
    *("<details>\n```\n{}\n\n```\n{}", "<pre>\n{}\n\n[[pre]]\n</pre>", "$$\n[[math]]\n\n[x](math.md)\n$$"),
    *("[^unused@]: {}", "| a | b |\n|---|---|\n| {} | x | [[surplus]] [x](surplus.md) |", "a | b\n-|-\n{}"),
]


def generated(seed):
    chance = random.Random(seed)

    def line():
        chosen = chance.choices(INLINES, k=chance.randint(1, 4))
        return " ".join(part.replace("@", f"n{chance.randrange(1000)}") for part in chosen)

    blocks = [
        block.replace("@", str(n)).format(line(), line())
        for n, block in enumerate(chance.choices(BLOCKS, k=6))
    ]
    return "\n\n".join([*blocks, "[ref]: defined.md\n"])


def seen_by_markdown_it(text):
    for block in PARSER.parse(syntax.prepared(text).text):
        for token in block.children or ():
            if token.type == "wikilink":
                yield token.meta["link"]
            elif token.type in ("link_open", "image"):
                yield link_to(token.attrs.get("href", token.attrs.get("src")))
            elif token.type == "html_inline" and (
                found := re.match("<(?:a|img) .*(?:href|src)=(.)(.*?)\\1", token.content)
            ):
                yield link_to(found[2])


def assert_agreement(text):
    def named(links):
        return sorted((link.style, link.target, link.fragment) for link in links if link)

    found = named(scan(text).links)
    assert named(seen_by_markdown_it(text)) == found, text
    return len(found)


def test_generated_pages():
    assert sum(assert_agreement(generated(seed)) for seed in range(400)) > 2000


@pytest.mark.parametrize("folder", ["examples/vault", "docs"])
def test_written_pages(folder):
    files = (REPOSITORY / folder).rglob("*.md")
    assert sum(assert_agreement(file.read_text(encoding="utf-8")) for file in files)
