"""Credentials in a page."""

from kmd.rules.finding import WARNING
from kmd.rules.rule import Rule
from kmd.text.secrets import find_secrets
from kmd.vault.page import Flaw

_MOST_ON_A_PAGE = 20

SECRET = Rule(
    "secret",
    WARNING,
    """A page holds a credential: a token of a well-known shape, a private key, or a password in a URL. The
    finding names its kind and line. Search, `prime`, the hooks and the view show `[redacted]` in its
    place. Placeholders such as `<password>`, `$TOKEN`
    and `xxxxx` pass, as does a page that git ignores. A secret with no shape of its own, such as a password
    in a sentence, cannot be told from other words. To fail a commit or CI, set `rules: {secret: error}`.""",
)


def secret_flaws(content: bytes) -> list[Flaw]:
    """Check a file's whole text, since a page that cannot be parsed can still be committed."""
    text = content.decode(errors="replace")
    remedy = "take it out, and revoke it if it has been committed"
    flaws = (
        Flaw(SECRET.id, text.count("\n", 0, found.start) + 1, f"this line holds {found.kind}; {remedy}")
        for found in find_secrets(text)[:_MOST_ON_A_PAGE]
    )
    return list(dict.fromkeys(flaws))
