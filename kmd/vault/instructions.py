"""Instruction files: what a team tells its coding agents, in each tool's own place and form."""

from kmd.lean_typing import NamedTuple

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
    Form("copilot", "", ".github/copilot-instructions.md"),
    Form("claude", "", ".claude/CLAUDE.md"),
    Form("claude", "", "CLAUDE.md"),
    Form("gemini", "", "GEMINI.md"),
    Form("qwen", "", "QWEN.md"),
    Form("agents", "", "AGENTS.md"),
)


def form_of(path: str) -> Form | None:
    """Tell from its path which kind of instruction file this is, if any."""
    path = f"/{path}"
    for form in FORMS:
        if path.endswith(form.ending) and (
            f"/{form.folder}/" in path if form.folder else path.endswith(f"/{form.ending}")
        ):
            return form
    return None


def home_of(path: str, form: Form) -> str:
    """Return the folder that an instruction file is about. It is empty, or ends in `/`."""
    return path[: f"/{path}".rindex(f"/{form.folder}/")] if form.folder else path.removesuffix(form.ending)
