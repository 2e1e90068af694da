"""The text of a new or edited page."""

import re

from kmd.edit import yaml_text
from kmd.text.timestamps import stamp
from kmd.vault.frontmatter import block_span

_PLACEHOLDER = re.compile(r"\{\{(title|timestamp|date|time)(:[^{}]*)?\}\}")


def from_template(template: str, title: str, now: float, fields: dict[str, str]) -> str:
    """`fields` holds YAML, by key. The title is set as a value, so no character of it can break the YAML."""
    start, end, _ = block_span(template) or (0, 0, 0)
    block = _PLACEHOLDER.sub(
        lambda found: "title" if found[1] == "title" else stamp(now), template[start:end]
    )
    has_title = re.search(r"(?m)^title:", block)
    for key, written in (({"title": yaml_text.quoted(title)} if has_title else {}) | fields).items():
        block = yaml_text.with_value(block, key, written)
    body = _PLACEHOLDER.sub(lambda found: title if found[1] == "title" else stamp(now), template[end:])
    return template[:start] + block + body
