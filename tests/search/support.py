import os
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal

from kmd.config.settings import load_config
from kmd.index.refresh import consult
from kmd.search.results import Query, search
from tests.support import KMD, page


def notes(vault, **bodies):
    for name, body in bodies.items():
        vault.write(f"notes/{name}.md", body if body.startswith("---") else page(body))


def ask(vault, text="", **options):
    return consult(load_config(str(vault.root)), lambda snapshot: search(snapshot, Query(text, **options)))


def names(answer):
    return [hit["path"].rpartition("/")[2].removesuffix(".md") for hit in answer["results"]]


def found(vault, text="", **options):
    return names(ask(vault, text, **options))


@contextmanager
def served(vault):
    """Calls of the `search` tool, through the SDK's client and a real server."""
    from mcp import Client, StdioServerParameters

    server = StdioServerParameters(command=KMD, args=["mcp", str(vault.root)], env=dict(os.environ))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield lambda **arguments: portal.call(client.call_tool, "search", arguments)
