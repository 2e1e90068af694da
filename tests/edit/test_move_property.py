"""After any move every link reaches the same file, and no byte outside the rewritten targets differs."""

import posixpath
import random
import re
from urllib.parse import quote

import pytest

from kmd.edit.transaction import moved
from tests.inspecting import ask, findings

FOLDERS = [
    "notes",
    "notes/a",
    "notes/a/b",
    "notes/c d",
    "projects/shop/notes",
    "projects/blog/notes",
    "docs",
    "docs/é",
]
NAMES = ["one", "two", "Three", "it's (x)", "a, b", "größe", "v1.2", "2031", "50% & more", "null"]
FILES = ["chart.png", "the plan.pdf"]
SLOT = "\0"

WIKI = [
    "[[\0]]",
    "![[\0]]",
    "[[\0#Head|the ü label]]",
    "[[ \0 #^id]]",
    "| a |\n|---|\n| [[\0\\|x]] |",
    "> - [[\0^id]]",
]
ENCODED = ["[t](\0)", '![t](\0#head "A title")', "[**b** `c`]( \0 )", "[t][{n}]\n\n[{n}]: \0#head 'x'"]
ANGLED = ["[t](<\0#Head>)", "[{n}] and [{n}][]\n\n[{n}]:\n  <\0>"]
PROPERTIES = [
    'k{n}: "[[\0]]"  # a comment',
    'k{n}:\n  # above\n  - "[[\0#Head|x]]" # beside\n  - other',
    'k{n}: [other,   "[[\0]]" ]',
    'k{n}: "caf\\u00e9 [[\0]]\n  goes on"',
    "k{n}: |\n  see [[\0]]\n  too",
    "k{n}: see [[\0]] too",
]
REFERENCES = [
    'same_as: "\0" # why',
    'same_as: &a "\0"',
    "same_as: >-\n  \0",
    'same_as: [ "\0" ]',
    'same_as:\n- "[[\0]]"',
    'same_as:\n  - "\0"',
]
BARE_REFERENCES = [
    "same_as: \0 # why",
    "same_as: [\0]",
    "same_as:\n  - \0",
    "same_as: '\0'",
    "same_as: [[\0]]",
]
DECOYS = "`[[one]]` \\[[two]] %% [[one]] %% <!-- [t](one.md) --> [u](https://example.org/one.md)\n\n```\n[[two]]\n```"


def spelling(dice, source, target, for_markdown):
    """A target in some style, and whether it is relative to its page."""
    relative = posixpath.relpath(target, posixpath.dirname(source))
    styles = [target, f"./{relative}", relative if for_markdown else "/".join(target.split("/")[-2:])]
    styles += [relative, f"/{target}"] if for_markdown else [posixpath.basename(target)] * 2
    written = dice.choice(styles)
    is_relative = posixpath.normpath(posixpath.join(posixpath.dirname(source), written)) == target
    keeps_extension = dice.random() < (0.8 if for_markdown else 0.2)
    return written if keeps_extension else written.removesuffix(".md"), for_markdown and is_relative


def page_with_links(dice, source, files):
    """Its text with a slot for each target, the targets, and which links are relative."""
    pages = [file for file in files if file.endswith(".md")]
    forms = [dice.choice(REFERENCES + BARE_REFERENCES), *dice.choices(PROPERTIES, k=2)]
    forms += dice.choices(WIKI + ENCODED + ANGLED, k=6)
    targets, relative = [], []
    for number, form in enumerate(forms):
        target = dice.choice(files if number > 2 else pages)
        written, is_relative = spelling(dice, source, target, form in ENCODED + ANGLED)
        if form in BARE_REFERENCES and not re.fullmatch(r"[^\W\d][\w/]*(?<!null)", written):
            forms[number] = REFERENCES[0]
        targets.append(
            quote(written) if form in ENCODED else written.replace("%", "%25" if form in ANGLED else "%")
        )
        relative += [is_relative] * (2 if "[][" in form or "][]" in form else 1)
    parts = [form.replace("{n}", f"r{number}") for number, form in enumerate(forms)]
    head = "---\n# about this page\ntitle: T\ntags: [cache]\nupdated: 2026-01-02\n" + "\n".join(parts[:3])
    text = (
        f"{head}\n---\n## Head\n\nText é. ^id\n\n{DECOYS}\n\n"
        + "\n\n".join(parts[3:])
        + dice.choice(["", "\n"])
    )
    return (
        dice.choice(["", "\ufeff"]) + text.replace("\n", dice.choice(["\n", "\r\n", "\r"])),
        targets,
        relative,
    )


def links_by_page(vault):
    def question(snapshot):
        return {
            page.path: [(link, snapshot.resolver.resolve(page.path, link).path) for link in page.links]
            for page in snapshot.current_pages()
        }

    return ask(vault, question)


def some_move(dice, files):
    old = dice.choice([*files, *{posixpath.dirname(file): 0 for file in files if file.count("/") == 2}])
    if old not in files:
        old = old if not old.startswith("projects") else dice.choice(files)
    folder = dice.choice([posixpath.dirname(old), *FOLDERS, "notes/new/deep", "elsewhere/notes"])
    stem, extension = (
        posixpath.splitext(posixpath.basename(old)) if old in files else (posixpath.basename(old), "")
    )
    return old, f"{folder}/{dice.choice([stem, stem.swapcase().replace('SS', 'ß'), *NAMES])}{extension}"


@pytest.mark.parametrize("seed", range(50))
def test_a_move_keeps_every_link_and_every_other_byte(vault, kmd, seed):
    dice = random.Random(seed)
    vault.configure('library: ["docs/**", "elsewhere/**"]\n')
    names = [f"{name}.md" for name in dice.choices(dice.sample(NAMES, 4), k=6)] + FILES
    files = list(dict.fromkeys(f"{dice.choice(FOLDERS)}/{name}" for name in names))
    made = {file: page_with_links(dice, file, files) for file in files if file.endswith(".md")}
    for file in files:
        frame, targets, _ = made.get(file, ("", [], []))
        vault.write(file, re.sub(SLOT, lambda _, rest=iter(targets): next(rest), frame))  # noqa: B008
    before, texts, found = links_by_page(vault), vault.snapshot(), findings(vault)
    assert all(len(before[file]) == len(made[file][2]) for file in made)

    old, new = some_move(dice, files)
    done = kmd("mv", old, new, status=None)
    if done.code or old == new:
        assert re.search("already|cannot be moved", done.err)
        assert vault.snapshot() == texts
        return
    new = re.search(r"-> (.*)", done.out)[1]
    after, now = links_by_page(vault), vault.snapshot()
    assert now.keys() == {moved(path, old, new) for path in texts}
    for file, (frame, _, relative) in made.items():
        home = moved(file, old, new)
        assert [path for _, path in after[home]] == [moved(path, old, new) for _, path in before[file]]
        pieces = [re.escape(piece) for piece in frame.split(SLOT)]
        assert re.fullmatch(r"[^\r\n|#]+?".join(pieces), now[home].decode())
        for (link, path), (was, _), is_relative in zip(after[home], before[file], relative, strict=True):
            assert (link.style, link.fragment) == (was.style, was.fragment)
            if is_relative:
                spelt = posixpath.normpath(posixpath.join(posixpath.dirname(home), link.target))
                assert path in (spelt, f"{spelt}.md")
    for file in made:
        is_involved = any(
            moved(path, old, new) != path for path in (file, *(path for _, path in before[file]))
        )
        shares_a_name = posixpath.basename(new).lower() in "".join(files).lower()
        assert is_involved or shares_a_name or now[file] == texts[file]
    if not (old.startswith("docs") and not new.startswith("docs")):
        assert len(findings(vault)) <= len(found)
