"""Ask a sandbox's vault questions in this process, which is quicker than through the command."""

from kmd.config.settings import load_config
from kmd.index.refresh import Step, consult
from kmd.index.snapshot import Snapshot
from kmd.reports.prime.collect import prime
from kmd.search.results import Query, search


def ask(vault, question, step=Step.PUBLISH, **options):
    return consult(load_config(str(vault.root)), question, step, **options)


def findings(vault):
    return ask(vault, Snapshot.findings, Step.CHECK)


def brief(vault):
    """Each finding as `severity path:line rule`."""
    return [f"{each.severity} {each.path}:{each.line} {each.rule}" for each in findings(vault)]


def found(vault, query, **filters):
    answer = ask(vault, lambda snapshot: search(snapshot, Query(query, **filters)))
    return [hit["path"] for hit in answer["results"]]


def indexed(vault):
    rows = ask(vault, lambda snapshot: snapshot.db.execute("SELECT path FROM pages").fetchall())
    return sorted(path for (path,) in rows)


def primed(vault, scope="shop", task=""):
    return ask(vault, lambda snapshot: prime(snapshot, scope, task, None, snapshot.config.root))
