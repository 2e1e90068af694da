"""`kmd doctor`."""

from collections.abc import Iterator
from typing import Any

import typer

from kmd.cli.common import JsonFlag, VaultArgument, print_json, project_folder, say
from kmd.setup.doctor.report import Report, examine
from kmd.text.terminal import and_more, counted

_MOST_PATHS = 5
_LEFT_OUT = {"held": "for errors", "skipped": "search leaves out primers, and pages with no title or kind"}


def doctor(vault: VaultArgument = None, as_json: JsonFlag = False) -> None:
    """Check the vault, the triggers and each agent's wiring. Exit 1 if there is a problem."""
    report = examine(vault, project_folder())
    if as_json:
        print_json(report)
    else:
        for label, text in _facts(report):
            say(f"{label:<10}{text}")
        say("")
        for problem in report["problems"]:
            say(f"problem   {' '.join(problem['message'].split())}")
            say(f"  remedy  {problem['remedy']}")
        say(counted(len(report["problems"]), "problem") if report["problems"] else "no problems")
    if report["problems"]:
        raise typer.Exit(1)


def _facts(report: Report) -> Iterator[tuple[str, str]]:
    yield "vault", f"{report['vault']}, chosen by {report['source']}" if report["vault"] else "none"
    if pages := report["pages"]:
        yield "scope", report["scope"] or "none"
        findings = f"{counted(pages['errors'], 'error')}, {counted(pages['warnings'], 'warning')}"
        yield "pages", f"{pages['indexed']} indexed; {findings}"
        for label, why in _LEFT_OUT.items():
            if files := pages[f"{label}_files"]:
                yield label, f"{and_more(files[:_MOST_PATHS], len(files))} ({why})"
        yield "index", f"{report['index']['path']}, synced {report['index']['synced'] or 'never'}"
        yield "triggers", f"{len(report['triggers'])} live"
    for trigger in report["triggers"]:
        fired = f"last fired {trigger['last_fired']}" if trigger["times"] else "never fired"
        yield "", f"{trigger['id']} ({trigger['on']}, {trigger['enforce']}): {fired}"
        yield "", f"  {trigger['description']}"
    harnesses = report["harnesses"]
    yield from ((name, _wiring(harness)) for name, harness in harnesses.items() if harness["wired"])
    if others := [name for name, harness in harnesses.items() if not harness["wired"]]:
        yield "not wired", ", ".join(others)
    yield "kmd", report["program"] or "not on PATH"
    for name, passed in report["probes"].items():
        yield name, "answered its probe" if passed else "failed its probe"


def _wiring(harness: dict[str, Any]) -> str:
    parts = [f"{part} in {', '.join(harness[part])}" for part in ("hooks", "server") if harness[part]]
    return "; ".join(["plugin", *parts] if harness["plugin"] else parts)
