"""Instruction files: what a team tells its coding agents, in each tool's own place and form."""

from kmd.lean_typing import NamedTuple
from kmd.text.globs import Globs, literal
from kmd.vault.applies_to import leaves_root, split_globs
from kmd.vault.page import Page

KIND = "instructions"  # of such a page


class Form(NamedTuple):
    tool: str
    folder: str  # that holds such files, at any depth. Empty for a file that is known by its name.
    ending: str  # of the file's name, or the whole name if there is no folder
    globs_key: str = ""  # the frontmatter key that says which files it is about

    @property
    def glob(self) -> str:
        """The glob for such files, from the folder that they are about. They can be nested at any depth."""
        return f"{self.folder}/**/*{self.ending}" if self.folder else self.ending


FORMS = (
    Form("claude", ".claude/rules", ".md", "paths"),
    Form("cursor", ".cursor/rules", ".mdc", "globs"),
    Form("cursor", ".cursor/rules", ".md", "globs"),
    Form("copilot", ".github/instructions", ".instructions.md", "applyTo"),
    Form("kiro", ".kiro/steering", ".md", "fileMatchPattern"),
    Form("windsurf", ".windsurf/rules", ".md", "globs"),
    Form("cline", ".clinerules", ".md", "paths"),
    Form("ruler", ".ruler", ".md"),  # the sources from which Ruler writes the other tools' files
    Form("cursor", "", ".cursorrules"),
    Form("cline", "", ".clinerules"),
    Form("windsurf", "", ".windsurfrules"),
    Form("copilot", "", ".github/copilot-instructions.md"),
    Form("claude", "", ".claude/CLAUDE.md"),
    Form("claude", "", "CLAUDE.md"),
    Form("gemini", "", "GEMINI.md"),
    Form("qwen", "", "QWEN.md"),
    Form("agents", "", "AGENTS.md"),
)
_NAMES = tuple(f"/{form.ending}" for form in FORMS if not form.folder)


def form_of(path: str) -> Form | None:
    """Tell from its path which kind of instruction file this is, if any."""
    path = f"/{path}"
    for form in FORMS if "/." in path or path.endswith(_NAMES) else ():
        if path.endswith(form.ending) and (
            f"/{form.folder}/" in path if form.folder else path.endswith(f"/{form.ending}")
        ):
            return form
    return None


def home_of(path: str, form: Form) -> str:
    """Return the folder that an instruction file is about. It is empty, or ends in `/`."""
    return path[: f"/{path}".rindex(f"/{form.folder}/")] if form.folder else path.removesuffix(form.ending)


def governed_globs(page: Page, place: str) -> list[str]:
    """Return the globs of the files that an instruction file is about. `place` is its path in its checkout.

    There are none for a file that is always on, is only called for by name, or only imports its neighbours.
    """
    form = form_of(place)
    if not form or _only_imports(page.body):
        return []
    written = ["**"] if _is_always_on(page, form) else rule_globs(page, form)
    home = literal(home_of(place, form))
    lines = []
    for glob in written:
        sign, glob = ("!", glob[1:]) if glob[0] == "!" else ("", glob)
        # As in `.gitignore`, a glob with no folder is about every folder.
        anywhere = "" if "/" in glob.rstrip("/") or glob.startswith("**") else "**/"
        lines += [] if leaves_root(glob) else [f"{sign}./{home}{anywhere}{glob}"]
    globs = Globs(lines)
    return [] if not globs or ({"**", "**/*"} & {*globs.included} and not globs.excluded) else globs.lines


def _is_always_on(page: Page, form: Form) -> bool:
    if not form.folder:
        return True
    if form.tool == "cursor":
        return page.text("alwaysApply").lower() == "true"
    if form.tool == "windsurf":
        return page.text("trigger") == "always_on"
    if form.tool == "kiro":
        return page.text("inclusion") in ("", "always")
    return form.tool in ("claude", "cline") and not page.texts(form.globs_key)


def rule_globs(page: Page, form: Form) -> list[str]:
    """Return a rule file's globs as they are written."""
    if (page.text("trigger") or page.text("inclusion")) not in ("", "glob", "fileMatch"):
        return []
    globs = []
    for text in page.texts(form.globs_key):
        # A list that is not valid YAML, such as `[*.py, "*.pyi"]`, comes as it was typed.
        is_list = text[0] == "[" and text[-1] == "]"
        globs += [glob.strip("\"'") for glob in split_globs(text[1:-1] if is_list else text)]
    return [glob for glob in globs if glob.strip("!")]


def _only_imports(body: str) -> bool:
    words = [word for line in body.split("\n") if not line.startswith("# ") for word in line.split()]
    return all(word[0] == "@" and "/" not in word.removeprefix("@./") and form_of(word[1:]) for word in words)
