"""Find credentials in text: tokens of well-known shapes, private keys, and passwords in URLs.

Only what has a shape of its own is looked for, so that prose about secrets, and placeholders, pass.
"""

import re
from collections.abc import Iterator

from kmd.errors import KmdError
from kmd.lean_typing import Any, NamedTuple

_TOKENS = {
    "an AWS access key": r"A[KS]IA[A-Z2-7]{16}(?![A-Za-z0-9])",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{50,}",
    "a GitLab token": r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}",
    "a Slack token": r"x(?:ox[abeprs]|app)-\d[\w-]{20,}",
    "an Anthropic key": r"sk-ant-[a-z]+\d\d-[\w-]{30,}",
    "an API key": r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{40,}|[A-Za-z0-9]{32,})",
    "a Stripe key": r"(?:[sr]k_live|whsec)_[A-Za-z0-9]{20,}",
    "a Google key": r"AIza[\w-]{35}|GOCSPX-[\w-]{28}",
    "an npm token": r"npm_[A-Za-z0-9]{36,}",
    "a PyPI token": r"pypi-AgE[\w-]{50,}",
    "a Hugging Face token": r"hf_[A-Za-z0-9]{34,}",
    "a Docker token": r"dckr_pat_[\w-]{27,}",
    "a DigitalOcean token": r"do[opr]_v1_[a-f0-9]{64}",
    "a Shopify token": r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}",
    "a SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "a HashiCorp Vault token": r"hv[sb]\.[\w-]{24,}",
    "an age key": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    "a JSON web token": r"eyJ[\w-]{10,2000}+\.eyJ[\w-]{10,20000}+\.[\w-]{40,}",
}
_ANY_TOKEN = "(?a)" + "|".join(_TOKENS.values())
_SHORTEST_TOKEN = b"x" * 20
_TOKEN_BYTES = bytes(ord("x" if re.match(rb"[\w.-]", bytes([byte])) else " ") for byte in range(256))

# Each starts with plain text, which `re` finds quickly. The group is the secret.
_KEY_LINE = r"(?:\s|\\[rn]|[>\"',+])++"
_PRIVATE_KEY = (
    rf"PRIVATE KEY(?: BLOCK)?-----(?:{_KEY_LINE}[\w-]+: [^\n\\]*+){{0,5}}"
    rf"{_KEY_LINE}([A-Za-z0-9+/]{{40,}}+(?:[A-Za-z0-9+/=\s>]|\\[rn])*+)"
)
_URL_PASSWORD = r"""://([^\s/:"'`<>\[\]]{0,200}+):(?!\d+[?#,;&)|])([^\s/"`<>\[\]]{1,500})@[\w\[$<{]"""
_PARAMETER = r"""assword=(?<=[?&;][Pp]assword=)([^\s&;"'`<>\[\])]++)"""

_STAND_IN = r"(?i)example|placeholder|redacted|your[_-]|x{5}|\.\.\.|…"
_SAMPLE_CLAIM = "eyJzdWIiOiIxMjM0NTY3ODkw"  # {"sub":"1234567890", which every manual's web token has
_VARIABLE = r"\$[A-Za-z_]+\d?|\$\d|\$\(.*|.*[{}].*|%\w+%|%\(?\w*\)?s|[A-Z]+(?:_[A-Z0-9]+)+|:\w+"
_PASSWORD_WORDS = (
    r"(?i)pass(?:w[o0]r?d|wd|phrase)?|p(?:@|%40)ssw[o0]rd|pwd?|secret|token|key|pat(?![a-z])|api|access|auth|personal"
    r"|change|me\b|my|the|some|super|strong|secure|here|user|name|admin|root|guest|test|dev|demo|dummy|fake"
    r"|local|db|app|postgres|mysql|redis|foo|bar|baz|x-oauth-basic|github|asdf|qwerty|abc|xyz|x+|123\d*|[\W_]"
)
_COUNTING = "01234567890abcdefghijklmnopqrstuvwxyz"
_FEWEST_RANDOM = 10  # characters


class Secret(NamedTuple):
    start: int
    end: int
    kind: str  # with its article


def find_secrets(text: str) -> list[Secret]:
    return sorted([*_tokens(text), *_private_keys(text), *_passwords(text)])


def redacted(text: str) -> str:
    """Replace each credential with `[redacted]`, keeping the number of lines."""
    pieces, position = [], 0
    for start, end, _ in find_secrets(text):
        if start >= position:
            pieces += [text[position:start], re.sub(r"[^\r\n]+", "[redacted]", text[start:end])]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def without_secrets(value: Any) -> Any:
    """Redact every text in a page, or in any part of one."""
    match value:
        case str():
            return redacted(value)
        case dict():
            return {redacted(key): without_secrets(item) for key, item in value.items()}
        case list():
            return list(map(without_secrets, value))
        case tuple():
            return type(value)(*map(without_secrets, value))
    return value


def refuse_secrets(*texts: str) -> None:
    """Raise KmdError if a text holds a credential. The message gives only its kind."""
    for text in texts:
        if found := find_secrets(text):
            remedy = "say where it is kept, or write a placeholder such as <secret>"
            raise KmdError(f"nothing was written, as the text holds {found[0].kind}; {remedy}")


def _tokens(text: str) -> Iterator[Secret]:
    """Try the shapes on long words alone, since trying them everywhere would slow indexing."""
    words = text.encode("ascii", "replace").translate(_TOKEN_BYTES) + b" "
    end = 0
    while (start := words.find(_SHORTEST_TOKEN, end)) >= 0:
        end = words.index(b" ", start)
        if not re.search(_ANY_TOKEN, text[start:end]):
            continue
        for kind, shape in _TOKENS.items():
            for found in re.finditer(f"(?a)(?<![A-Za-z0-9])(?:{shape})", text[start:end]):
                if _is_random(found[0]):
                    yield Secret(start + found.start(), start + found.end(), kind)


def _private_keys(text: str) -> Iterator[Secret]:
    for found in re.finditer(_PRIVATE_KEY, text) if "PRIVATE KEY" in text else ():
        if _is_random(found[1][:64]):
            yield Secret(*found.span(1), "a private key")


def _passwords(text: str) -> Iterator[Secret]:
    for found in re.finditer(_URL_PASSWORD, text) if "@" in text else ():
        if found[2] != found[1] and _is_password(found[2]):
            yield Secret(*found.span(2), "a password in a URL")
    for found in re.finditer(_PARAMETER, text) if "=" in text else ():
        if _is_password(found[1]):
            yield Secret(*found.span(1), "a password in a URL")


def _is_random(token: str) -> bool:
    """Whether a token is more than words, repeats and counting, of which placeholders are made."""
    if re.search(_STAND_IN, token) or _SAMPLE_CLAIM in token:
        return False
    tail = re.sub(r"^(?:[a-z]+[_-])+", "", token[:200])
    steps = {tail[at : at + 2] for at in range(len(tail) - 1)}
    surprising = [step for step in steps if step[0] != step[1] and step.lower() not in _COUNTING]
    return len(surprising) >= _FEWEST_RANDOM and not re.fullmatch(r"[a-z_-]+|[A-Z]+(?:[_-][A-Z]+)+", tail)


def _is_password(written: str) -> bool:
    if re.search(_STAND_IN, written) or re.fullmatch(_VARIABLE, written):
        return False
    return len(re.sub(_PASSWORD_WORDS, "", written)) > 2
