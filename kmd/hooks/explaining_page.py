"""Find the page that explains a trigger, for a denial to name."""

import os

from kmd.config.state import state_folder
from kmd.hooks.request import Request
from kmd.system.cache import Cached
from kmd.system.paths import openable


def page_path(request: Request, name: str) -> str | None:
    """Return a path that the agent can open. It is cached while the file is there, to spare the index."""
    cached = Cached(state_folder(request.root), "page", [request.root, name])
    if not ((path := cached.read()) and os.path.isfile(os.path.join(request.root, path))):
        from kmd.index.refresh import Step, consult

        page = consult(request.config, lambda snapshot: snapshot.page_named(name), Step.CHECK, wait=False)
        if not page:
            return None
        cached.write(path := page.path)
    return openable(request.root, path, request.cwd)
