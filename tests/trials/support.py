"""Processes to crowd, cap and kill, and the fresh index that is the judge of what they leave."""

import io
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import traceback
from contextlib import redirect_stderr, redirect_stdout, suppress
from importlib import import_module
from itertools import count

from kmd.cli import app
from kmd.config.settings import load_config
from kmd.harness.event import Event, Options
from kmd.hooks.engine import respond
from kmd.index import refresh
from kmd.index.store import Store
from kmd.vault.walk import walk
from tests.inspecting import ask
from tests.support import KMD, page

SOAK = bool(os.environ.get("SOAK"))
MIB = 1 << 20
WORDS = ["harbour", "berth", "tide", "gauge", "mooring", "anchor", "keel", "rudder", "ballast", "fender"]


def times(briefly, fully):
    return fully if SOAK else briefly


def word(*numbers):
    """A word of its own, which no stem or respelling leads to from another."""
    return "w" + "x".join(f"{number:03}" for number in numbers)


def note(random, pages, words=""):
    links = " ".join(f"[[n{random.randrange(pages)}{anchor}]]" for anchor in ("", "", "#Top"))
    return page(f"# Top\n\n{' '.join(random.choices(WORDS, k=60))} {words}\n\n{links}")


def fill(vault, random, pages):
    for number in range(pages):
        vault.write(f"notes/{number % 7}/n{number}.md", note(random, pages, word(number)))


def save(vault, path, text):
    """As editors do: under another name, then renamed."""
    vault.write(f".draft-{os.getpid()}", text).replace(vault / path)


def misshapen(value, random):
    """A JSON value with one part, at any depth, swapped for something else or left out."""
    if not (value and isinstance(value, list | dict)) or random.random() < 0.25:
        return random.choice([None, True, 7, -1e99, "", "x", "\0\ud800", [], [[]], ["x"], {}, {"x": 1}])
    key, changed = random.choice(list(value if isinstance(value, dict) else range(len(value)))), value.copy()
    if random.random() < 0.2:
        del changed[key]
    else:
        changed[key] = misshapen(value[key], random)
    return changed


def run(*arguments):
    """The command line, in this process. Gives the status, stdout and stderr."""
    with redirect_stdout(io.StringIO()) as stdout, redirect_stderr(io.StringIO()) as stderr:
        status = app.run(list(map(str, arguments)))
    return status, stdout.getvalue(), stderr.getvalue()


def succeed(*arguments):
    status, stdout, stderr = run(*arguments)
    assert status == 0, (arguments, stdout, stderr)
    return stdout


def hook(vault, event, **fields):
    payload = {"session_id": str(os.getpid()), "cwd": str(vault.root), "tool_name": "Bash"} | fields
    output = respond(Event(event, payload), Options(root=str(vault.root), scope="shop"))
    assert not output.stderr
    return output.stdout or ""


def contents(snapshot):
    """All that an index knows, less the numbers that it hands out."""
    queries = (
        "SELECT * FROM files",
        "SELECT path, digest, indexable, outline, details, body FROM checked JOIN versions ON id = version",
        "SELECT path, name, target, reads FROM links LEFT JOIN checked ON version = source",
        "SELECT path, digest, title, kind, scope, status, summary, tags, updated, retired FROM pages",
        "SELECT term, doc, cnt FROM fulltext_terms",
        "SELECT count(*) FROM versions",
        "PRAGMA integrity_check",
    )
    return snapshot.findings(), [sorted(snapshot.db.execute(query)) for query in queries]


def assert_index_is_right(vault):
    """The stored index refreshes, with no repair, to what a new one holds."""
    config = load_config(str(vault.root))
    stores = Store(config.root), Store(config.root, in_memory=True)
    try:
        stored, fresh = (
            contents(refresh._refresh(store, config, refresh.Step.PUBLISH, walk, lambda *_: None))
            for store in stores
        )
    finally:
        for store in stores:
            store.close()
    assert stored == fresh


def is_stored(vault):
    return ask(vault, lambda snapshot: snapshot.store.path is not None)


class Fork:
    """A function in a process of its own. It spares each trial the start-up, in which nothing is at stake."""

    def __init__(self, function, *arguments):
        for command in app.COMMANDS.values():
            import_module(f"kmd.cli.{command.module}")
        self._report = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115
        self.pid = os.fork()
        if self.pid:
            return
        status = 1
        try:
            os.setsid()
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(1800)
            self._report.write(json.dumps(function(*arguments)))
            status = 0
        except BaseException:
            traceback.print_exc(file=self._report)
        finally:
            self._report.flush()
            os._exit(status)

    def wait(self):
        """The exit status, negative for a signal, and the function's result or traceback."""
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with self._report as report:
            report.seek(0)
            return status, report.read()

    def result(self):
        status, report = self.wait()
        assert status == 0, report
        return json.loads(report)


class Server:
    """A real `kmd mcp`, spoken to line by line."""

    def __init__(self, vault):
        self.process = subprocess.Popen(
            [KMD, "mcp", vault.root], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )
        self._ids = count()
        client = {"name": "trial", "version": "1"}
        self._request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        with suppress(BrokenPipeError):
            self.process.communicate()

    def search(self, query):
        return self._request("tools/call", name="search", arguments={"query": query})["structuredContent"]

    def found(self, query):
        answer = self.search(query)
        assert "results" in answer, answer
        return [hit["path"] for hit in answer["results"]]

    def _request(self, method, **params):
        self._send(id=next(self._ids), method=method, params=params)
        return json.loads(self.process.stdout.readline())["result"]

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0"} | message), file=self.process.stdin, flush=True)


def capped(vault, *arguments, seconds=10, memory=400 * MIB, stdin=b""):
    """The real command, under caps on processor time and on memory. Gives the status, stdout and stderr."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))

    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        streams = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": stderr}
        process = subprocess.Popen([KMD, *arguments], cwd=vault.root, preexec_fn=cap, **streams)
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(stdin)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        said = [stream.seek(0) or stream.read().decode() for stream in (stdout, stderr)]
    print(f"{arguments[0]}: {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss >> 10} MiB")
    sys.stdout.flush()
    assert process.returncode >= 0, f"ended by signal {-process.returncode}\n{said[1]}"
    assert "Traceback" not in said[1], said[1]
    assert "MemoryError" not in said[1]
    return process.returncode, *said
