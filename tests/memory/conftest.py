import pytest

from kmd.config.settings import load_config
from kmd.index.refresh import consult
from tests.hooks.conftest import Project
from tests.support import adr

ADR = "projects/shop/adr/adr-cache.md"


class Repository(Project):
    @property
    def config(self):
        return load_config(str(self / "vault"))

    def ask(self, question):
        return consult(self.config, question)

    def decide(self, applies_to, path=ADR, **fields):
        card = {"title": "Cache for an hour", "summary": "Entries expire hourly.", "applies_to": applies_to}
        self.write(f"vault/{path}", adr(**card | fields))

    def commit(self, subject, day, *files):
        """Change the files, and commit everything at noon on a day of January 2026."""
        for file in files:
            self.write(file, subject)
        moment = f"2026-01-{day:02}T12:00:00Z"
        self.git("add", "-A")
        self.git("commit", "-qm", subject, env={"GIT_AUTHOR_DATE": moment, "GIT_COMMITTER_DATE": moment})


@pytest.fixture
def project(tmp_path):
    project = Repository(tmp_path / "project")
    project.configure()
    project.git("init", "-q")
    return project
