"""Each client ends up with every rule file exactly once, whether it or kmd brings the text."""

import re
from collections import Counter

from tests.e2e.scripted_model import Step

READERS = {
    "claude": ("Read", "file_path"),
    "gemini": ("read_file", "file_path"),
    "qwen": ("read_file", "file_path"),
    "copilot": ("view", "path"),
    "opencode": ("read", "filePath"),
}
FILES = {
    "{}/AGENTS.md": "",
    "{}/CLAUDE.md": "",
    "{}/GEMINI.md": "",
    ".claude/rules/{}.md": "paths",
    ".cursor/rules/{}.mdc": "globs",
    ".github/instructions/{}.instructions.md": "applyTo",
}
FOLDERS = ("made", "shown", "piped", "read")


def test_every_rule_file_arrives_once(any_client):
    client, project = any_client, any_client.project
    for folder in FOLDERS:
        project.write(f"{folder}/a.py", "pass\n")
        for number, (file, key) in enumerate(FILES.items()):
            header = f"---\n{key}: '{folder}/**'\n---\n" if key else ""
            project.write(file.format(folder), f"{header}Follow RULE-{folder}-{number}.\n")
    client.run("kmd", "init", "--local", "-y")
    client.run("kmd", "install", client.name)
    client.trust()
    tool, key = READERS.get(client.name, (None, None))
    read = Step(tool, {key: str(project / "read/a.py")}) if tool else client.shell("head read/a.py")
    shown = [client.shell("cat shown/a.py"), client.shell("cat piped/a.py | wc -l")]
    told = client.converse("go", client.create("made/new.py", "x\n"), *shown, read)
    expected = {f"RULE-{folder}-{number}": 1 for folder in FOLDERS for number in range(len(FILES))}
    assert Counter(re.findall(r"RULE-\w+-\d", told[-1])) == expected
