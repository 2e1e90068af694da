import pytest

from kmd.code.substance import definition, differs

LANGUAGES = {
    "a.py": "def total(\n    a,\n):\n    return a + 1  # note\n\nother = total(2)\n",
    "b.py": "total: int = 1  # note\nsubtotal = 2\n",
    "a.go": "func (c *Cart) total(a int) int {\n\treturn a + 1 // note\n}\n\nfunc other() { total(2) }\n",
    "a.rs": "pub(crate) fn total(a: u8) -> u8 {\n    a + 1 // note\n}\nfn totals() -> u8 { 2 }\n",
    "a.ts": "class C {\n  async total(a): number {\n    return 1; /* note */\n  }\n  b() { total(2); }\n}\n",
    "a.tsx": "export const total = () => {\n  return 1; // note\n};\nif (total(2)) {\n}\n",
    "A.java": "class A {\n  public int total(int a) {\n    return 1; // note\n  }\n  int b = total(2);\n}\n",
    "a.rb": "def self.total\n  1 # note\nend\nputs total + 2\n",
}


@pytest.mark.parametrize("path", LANGUAGES)
def test_a_definition_changes_only_by_its_own_code(path):
    def changes(old, new):
        texts = LANGUAGES[path], LANGUAGES[path].replace(old, new)
        return differs(path, *(definition(text.encode(), "total") for text in texts))

    assert [changes("1", "3"), changes("note", "remark"), changes("2", "3")] == [True, False, False]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", 'x = "a b"', 'x = "a  b"'),
        ("a.js", 'x = "http://a"', 'x = "http://b"'),
        ("a.h", "#define A 1\n", "#define A 2\n"),
        ("a.yml", "a:\n  b: 1\nc: 2\n", "a:\n  b: 1\n  c: 2\n"),
        ("a.unknown", "a", "b"),
    ],
)
def test_what_only_looks_like_a_comment_or_space_is_a_change(path, old, new):
    assert differs(path, old.encode(), new.encode())
