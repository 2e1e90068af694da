from kmd.answers.search import Query, search
from kmd.config.settings import load_config
from kmd.index.refresh import consult
from tests.support import page


def notes(vault, **bodies):
    for name, body in bodies.items():
        vault.write(f"notes/{name}.md", body if body.startswith("---") else page(body))


def ask(vault, text="", **options):
    return consult(load_config(str(vault.root)), lambda snapshot: search(snapshot, Query(text, **options)))


def names(answer):
    return [hit["path"].rpartition("/")[2].removesuffix(".md") for hit in answer["results"]]


def found(vault, text="", **options):
    return names(ask(vault, text, **options))
