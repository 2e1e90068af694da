import json

import pytest

from kmd.vault.parse import parse_page


@pytest.mark.parametrize(
    ("typed", "globs"),
    [
        ('["src/**", "app/[slug]/*.{ts,js}"]', ["src/**", "app/[slug]/*.{ts,js}"]),
        ("['a.py']", ["a.py"]),
        ("[*.py, src/{a,b}/**]", ["*.py", "src/{a,b}/**"]),
        ("[src/**]", ["src/**"]),
        ("[a-z]", ["[a-z]"]),
        ("[slug]/[id]", ["[slug]/[id]"]),
    ],
)
def test_applies_to_tells_a_list_from_a_glob(vault, kmd, typed, globs):
    path = kmd("remember", "Prices are in cents.", "--applies-to", typed).out.strip()
    assert parse_page(path, (vault / path).read_bytes()).fields["applies_to"] == globs


def test_prime_takes_a_list_of_files(kmd):
    kmd("remember", "Prices are in cents.", "--applies-to", "*.py")
    repeated = kmd("prime", "--json", "--file", "a.py", "--file", "b.py").out
    assert "Prices" in repeated
    assert kmd("prime", "--json", "--file", json.dumps(["a.py", "b.py"])).out == repeated
