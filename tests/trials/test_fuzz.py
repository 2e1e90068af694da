"""The page parser and all that reads its result, on the example pages spliced with awkward syntax."""

import json
import shutil
import sqlite3
import time
from random import Random

from kmd.config.settings import load_config
from kmd.index import fulltext, link_deps, versions
from kmd.rules import engine
from kmd.rules.neighbours import Neighbours
from kmd.vault.markdown import without_comments
from kmd.vault.parse import parse_page
from kmd.vault.resolve import Resolver
from tests.support import REPOSITORY
from tests.trials.support import times

SYNTAX = r"""
[[ ]] ![[ [ ] ( ) ]( ![ | \| \ # #^ ^ ^id %% %%% <!-- --> $ $$ ` `` ``` ~~~ <pre> </pre> <a id="x"> {:#x}
> - * _
[^1] [^1]: [x]: <x@y.z> &amp; &#0; &#xD800; %00 %ff %ED%A0%80 ../ / . .md --- ... === |-|-| : ? , { } ' "
&a *a !!binary !x <<: ~ null 0x 1e999 .nan "\ud800" "\0" "\U0010ffff" "\ud83d\ude00" >- |+ é é İ ß 海 😀 ² ٣
0000-00-00 9999-12-31T23:59:59-23:59 0001-01-01T00:00+23:59 2026-02-30 2026-01-02T24:60
""".split()  # noqa: SIM905
KEYS = """title kind scope status tags aliases updated parent supersedes superseded_by blocked_by applies_to
stale_after memory confidence same_as summary triage_state methodology""".split()  # noqa: SIM905
CONTROLS = [*"\n\n\n\r\t \0\1\x0b\x0c\x1b\x85\xa0\u2028\ufeff", "\r\n", "\n\n", "    ", "\n- [ ] ", "\n# "]
CONFLICT = ["\n<<<<<<< a\n", "\n=======\n", "\n>>>>>>> b\n", "\n---\n"]
PIECES = [piece.encode() for piece in SYNTAX + CONTROLS * 2 + CONFLICT]


def noise(random):
    return b"".join(random.choices(PIECES, k=random.choice([1, 1, 2, 4, 12])))


def mutated(random, content, others):
    for _ in range(random.choice([1, 1, 2, 5, 20])):
        at = random.randrange(len(content) + 1)
        before, after = content[:at], content[at:]
        match random.randrange(12):
            case 0:
                content = before + after[random.randrange(40) :]
            case 1:
                content = before + random.choice(others)[random.randrange(400) :]
            case 2:
                content = before + random.choice([random.randbytes(1), noise(random) * 70]) + after
            case 3 | 4:
                key, value = random.choice(KEYS).encode(), noise(random)
                value = random.choice([b"%b", b'"%b"', b"[%b]", b"['%b']", b"{a: %b}"]) % value
                content = content.replace(b"\n%b:" % key, b"\nold_%b:" % key, 1)
                content = content.replace(b"\n", b"\n%b: %b\n" % (key, value), 1)
            case 5:
                content += random.choice([b"[[%b]]", b"[x](%b)", b"\n# %b\n", b" #%b"]) % noise(random)
            case _:
                content = before + noise(random) + after
    return content


def examine(path, content, in_library, config, resolver, db):
    page = parse_page(path, content, in_library)
    _, found = link_deps.check(page.outline, Neighbours(resolver, lambda path: page.outline), config)
    found += engine.check_page(page, config) + engine.check_clock(page, time.time(), config)
    engine.clock_matters_until(page)
    without_comments(page.body)

    last_line = content.count(b"\n") + content.count(b"\r") + 1
    assert all(1 <= each.line <= last_line for each in (*found, *page.links, *page.headings))
    assert page.parsed or page.flaws
    if all(flaw.rule != "not-utf8" for flaw in page.flaws):
        assert all(content[link.start] in b"[!" for link in page.links if link.end)

    stored = versions.read_page(*db.execute("SELECT ?, ?, ?", versions.to_row(page)).fetchone())
    assert json.dumps(stored) == json.dumps(page._replace(flaws=[]))
    for text in (*fulltext.columns(page), *(finding.message for finding in found)):
        text.encode()


def test_no_page_breaks_the_parser(tmp_path):
    root = shutil.copytree(REPOSITORY / "examples/vault", tmp_path / "vault")
    pages = {file.relative_to(root).as_posix(): file.read_bytes() for file in sorted(root.rglob("*.md"))}
    config, db = load_config(str(root)), sqlite3.connect(":memory:")
    resolver, paths, texts = Resolver.over(config, pages), list(pages), list(pages.values())
    end, failures, seed = time.monotonic() + 600, {}, 0
    while times(seed < 1500, seed < 5_000_000 and time.monotonic() < end):
        random = Random(seed := seed + 1)
        path = random.choice(paths)
        try:
            examine(path, mutated(random, pages[path], texts), seed % 3 == 0, config, resolver, db)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            place = error.__traceback__
            while place.tb_next:
                place = place.tb_next
            failures.setdefault(
                (place.tb_frame.f_code.co_name, place.tb_lineno), f"seed {seed}: {error!r:.200}"
            )
    db.close()
    print(f"{seed:,} pages in {time.process_time():.0f} s of processor time")
    assert not failures, "\n".join(map(str, failures.items()))
