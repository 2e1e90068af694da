"""Take out of a page what a shared file must not carry: its credentials and its comments."""

import re

from kmd.text.secrets import redacted
from kmd.vault.frontmatter import block_span
from kmd.vault.prose import with_comments_blanked


def shareable_source(text: str) -> str:
    """Prepare a page that cannot be parsed for being shown as typed. Its lines keep their numbers."""
    text = re.sub(r"\r\n?", "\n", text)
    body_start = (block_span(text) or (0, 0, 0))[2]
    head, body = re.sub(r"(?m)^ *# .*", "#", text[:body_start]), text[body_start:]
    return redacted(head + with_comments_blanked(body))
