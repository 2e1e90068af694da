"""Rewrite a page's references to files that have moved."""

import re
from typing import Any

from kmd.code.findings import MOVED
from kmd.code.references import GLOB, PATH, references
from kmd.edit import pages
from kmd.text import yaml_editor
from kmd.vault.applies_to import split_globs
from kmd.vault.parse import parse_page


def with_moves_followed(path: str, content: bytes, evidence: list[dict[str, Any]]) -> bytes:
    """`updated` is left alone, since following a move is no review."""
    # A name with one of these would end its code span, or start a link or a list.
    moved = [
        it for it in evidence if it["change"] == MOVED and not re.search(r"[`\r\n]|\[\[|, ", it["moved_to"])
    ]
    in_text = {(it["line"], it["reference"]): it["moved_to"] for it in moved if it["kind"] == PATH}
    lines = content.splitlines(keepends=True)
    for it in sorted(references(parse_page(path, content)), key=lambda each: -each.start):
        if it.kind == PATH and (new := in_text.get((it.line, it.text))):
            line, old = lines[it.line - 1], it.text.encode()
            if line.startswith(old, it.start):
                lines[it.line - 1] = line[: it.start] + new.encode() + line[it.start + len(old) :]
    content = b"".join(lines)
    if globs := {it["reference"]: it["moved_to"] for it in moved if it["kind"] == GLOB}:
        return pages.with_frontmatter(content, lambda block: _with_globs(block, globs))
    return content


def _with_globs(block: str, moves: dict[str, str]) -> str:
    def followed(glob: str) -> str:
        """An exclusion goes along with the folder that it lies in."""
        for old, new in moves.items():
            before, after = (f"!{it.rstrip('*').removesuffix('/')}/" for it in (old, new))
            if glob.startswith(before):
                return after + glob[len(before) :]
        return moves.get(glob, glob)

    written = yaml_editor.mapping(block)["applies_to"]
    if isinstance(written, str):
        globs = ", ".join(map(followed, split_globs(written)))
        return yaml_editor.with_value(block, "applies_to", yaml_editor.scalar(globs))
    for position, item in enumerate(written):
        if isinstance(item, str) and (new := followed(item.strip())) != item.strip():
            block = yaml_editor.with_item_replaced(block, "applies_to", position, new)
    return block
