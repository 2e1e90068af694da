"""All of the checks, as one report."""

import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from subprocess import SubprocessError
from typing import Any

from kmd.config.locate import NoVaultError, locate
from kmd.config.scope import scope_at
from kmd.config.settings import load_config
from kmd.doctor.probes import probe_hook, probe_server
from kmd.doctor.problem import Problem
from kmd.doctor.registrations import registration
from kmd.doctor.triggers import live_triggers
from kmd.doctor.vault import health, index_problems, index_state
from kmd.edit.install.harnesses import HARNESSES, project_root
from kmd.errors import KmdError
from kmd.index.refresh import consult

Report = dict[str, Any]

_PROBES: dict[str, tuple[Callable[[str, str, str], None], str]] = {
    "hook": (probe_hook, "kmd hook pretool --explain"),
    "server": (probe_server, "kmd mcp"),
}


def examine(positional: str | None, folder: str) -> Report:
    problems: list[Problem] = []
    report: Report = dict.fromkeys(("vault", "source", "scope", "pages", "index"))
    report |= {"triggers": [], "probes": {}, "program": shutil.which("kmd")}
    project = project_root(folder)
    report["harnesses"] = {name: registration(it, project, problems) for name, it in HARNESSES.items()}
    roots = (harness["default_root"] for harness in report["harnesses"].values())
    try:
        report["vault"], report["source"] = locate(positional, folder, next(filter(None, roots), None))
        _examine_vault(report, folder, problems)
    except NoVaultError:
        remedy = "run `kmd init --local`, or for a vault that you have, `kmd config set default_vault <path>`"
        problems.append(Problem("no vault is in force here", remedy))
    except (KmdError, OSError) as error:
        problems.append(Problem(f"no gate works: {error}", "mend that, then run `kmd validate`"))
    if not any(harness["wired"] for harness in report["harnesses"].values()):
        problems.append(Problem("no agent is wired to kmd", f"run `kmd install {'|'.join(HARNESSES)}`"))
    if not report["program"]:
        remedy = "run `uv tool install .` in kmd's checkout, then `uv tool update-shell`"
        problems.append(Problem("kmd is not on PATH, where agents look for it", remedy))
    elif report["pages"]:
        _probe(report, folder, problems)
    return report | {"problems": [problem._asdict() for problem in problems]}


def _examine_vault(report: Report, folder: str, problems: list[Problem]) -> None:
    config = load_config(report["vault"])
    scope = report["scope"] = os.environ.get("WIKI_SCOPE") or scope_at(config, folder)
    if scope and scope not in config.scopes:
        problems.append(Problem(f'WIKI_SCOPE is "{scope}", which is no scope', "unset or correct it"))
    elif not scope:
        message = "no scope covers this folder, so agents get no orientation and only the `_all` triggers"
        problems.append(Problem(message, f"in vault.yaml, give a scope `repo: {project_root(folder)}`"))
    report["triggers"] = live_triggers(config, scope)
    report["pages"], found = consult(config, health)
    report["index"] = index_state(config.root)
    problems += [*found, *index_problems(report["index"])]


def _probe(report: Report, folder: str, problems: list[Problem]) -> None:
    arguments = report["program"], report["vault"], folder
    with ThreadPoolExecutor() as pool:
        runs = {name: pool.submit(probe, *arguments) for name, (probe, _) in _PROBES.items()}
    for name, run in runs.items():
        try:
            run.result()
        except (KmdError, OSError, SubprocessError, ValueError) as error:
            remedy = f"see that {report['program']} is this kmd, and try `{_PROBES[name][1]}` yourself"
            problems.append(Problem(f"the {name} failed its probe: {error}", remedy))
        report["probes"][name] = run.exception() is None
