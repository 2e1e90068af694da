"""What the hooks say while `vault.yaml` is invalid."""

import os

from kmd.config.reading import ConfigError
from kmd.config.settings import CONFIG_FILE
from kmd.harness.reply import Reply
from kmd.hooks.request import Request


def gates_are_off(request: Request, error: ConfigError, *, only_once: bool = False) -> Reply:
    """Tell the agent, as nobody reads a hook's stderr. `only_once` is once for each state of the file."""
    request.warn(str(error))
    reply = Reply()
    path = os.path.join(request.root, CONFIG_FILE)
    if not os.path.exists(path):
        return reply
    status = os.stat(path)  # on Windows `st_ctime` is when the file was made
    if (
        request.session.claim(f"config@{status.st_ctime_ns}-{status.st_mtime_ns}", lasting=True)
        or not only_once
    ):
        message = f"kmd's gates and reminders are off until {CONFIG_FILE} is fixed: {error}"
        finding = {"path": CONFIG_FILE, "line": 1, "rule": "config", "severity": "error", "message": message}
        reply.context, reply.report = [message], {"findings": [finding], "synced": False}
    return reply
