"""All of the checks, as one report."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from subprocess import SubprocessError
from typing import Any

from kmd.config.locate import Location, NoVaultError, locate
from kmd.config.scope import hook_scope
from kmd.config.settings import CONFIG_FILE, last_valid_config, load_config
from kmd.config.state import index_path
from kmd.errors import KmdError
from kmd.harness.registry import installables
from kmd.hooks.command_line import parse_arguments
from kmd.hooks.firings import live_triggers
from kmd.index.refresh import consult
from kmd.index.snapshot import Snapshot
from kmd.index.store import recorded
from kmd.setup.doctor import Diagnosis, no_vault
from kmd.setup.doctor.probes import probe_hook, probe_server
from kmd.setup.doctor.sharing import ignored_problems, installed_files, vault_files
from kmd.setup.doctor.wiring import wiring_problems
from kmd.setup.registrations import Registration, project_root
from kmd.system.paths import openable, paths_from
from kmd.text.terminal import counted
from kmd.text.timestamps import stamp

Report = dict[str, Any]

_PROBES = {"hook": (probe_hook, "kmd hook pretool --explain"), "server": (probe_server, "kmd mcp")}


def examine(positional: str | None, folder: str) -> Report:
    problems: list[Diagnosis] = []
    report: Report = dict.fromkeys(("vault", "source", "scope", "pages", "index"))
    report |= {"triggers": [], "probes": {}, "program": _program()}
    registrations = [Registration(harness, project_root(folder)) for harness in installables().values()]
    report["harnesses"] = {found.harness.name: found.summary() for found in registrations}
    try:
        report["vault"], report["source"] = _vault(positional, folder, registrations)
        _examine_vault(report, folder, _named_scope(registrations), problems)
    except NoVaultError:
        problems.append(no_vault(folder))
    except (KmdError, OSError) as error:
        problems.append(Diagnosis(f"{_gates(report['vault'])}: {error}", "fix that, then run `kmd validate`"))
    for found in registrations:
        problems += wiring_problems(found, report["vault"], folder)
    shared = [path for found in registrations for path in installed_files(found)]
    shared += vault_files(report["vault"]) if report["vault"] else []
    problems += ignored_problems(shared, project_root(folder))
    if not any(found.is_wired for found in registrations):
        remedy = f"run `kmd install <harness>`, with one of: {', '.join(installables())}"
        problems.append(Diagnosis("no agent is wired to kmd", remedy))
    if not report["program"]:
        remedy = "run `uv tool install .` in kmd's checkout, then `uv tool update-shell`"
        problems.append(Diagnosis("kmd is not on PATH, where agents look for it", remedy))
    elif report["pages"]:
        _probe(report, folder, problems)
    return report | {"problems": [problem._asdict() for problem in problems]}


def _gates(root: str | None) -> str:
    """Say what the hooks do about a vault that cannot be read."""
    is_kept = root and os.path.exists(os.path.join(root, CONFIG_FILE)) and last_valid_config(root)
    return "only the last valid gates hold" if is_kept else "no gate works"


def _vault(positional: str | None, folder: str, registrations: list[Registration]) -> Location:
    """Choose the vault that was asked for, else the one that an agent here would use."""
    wired = (found.vault(folder) for found in registrations if not positional)
    return next(filter(None, wired), None) or locate(positional, folder)


def _named_scope(registrations: list[Registration]) -> str | None:
    scopes = (parse_arguments(it.call.arguments)[1].scope for found in registrations for it in found.hooks)
    return next(filter(None, scopes), None)


def _program() -> str | None:
    """Find kmd on PATH. Windows also looks in the working directory, where a clone could have put one."""
    found = shutil.which("kmd")
    return found if found and os.path.dirname(found) != os.curdir else None


def _examine_vault(report: Report, folder: str, named_scope: str | None, problems: list[Diagnosis]) -> None:
    config = load_config(report["vault"])
    ignored: list[str] = []
    scope = report["scope"] = hook_scope(config, named_scope, folder, ignored.append)
    problems += [Diagnosis(message, "remove it, or name a scope") for message in ignored]
    if not scope:
        message = "no scope covers this folder, so agents get no orientation and only the `_all` triggers"
        problems.append(Diagnosis(message, f"in vault.yaml, give a scope `repo: {project_root(folder)}`"))
    report["triggers"] = [_firings(trigger) for trigger in live_triggers(config, [scope])]
    report["pages"], found = consult(config, _health)
    problems += found
    owner, synced = recorded(path := index_path(config.root))
    report["index"] = {"path": path, "bytes": os.path.getsize(path) if owner else None, "synced": synced}
    if not owner:  # even after a refresh
        message = f"cannot write {path}, so each call rebuilds the index in memory"
        problems.append(Diagnosis(message, "make room, or fix the folder's permissions"))


def _firings(trigger: dict[str, Any]) -> dict[str, Any]:
    last = stamp(trigger["last"]) if trigger["times"] else None
    return {key: trigger[key] for key in ("id", "on", "enforce", "description", "times")} | {
        "last_fired": last
    }


def _probe(report: Report, folder: str, problems: list[Diagnosis]) -> None:
    arguments = report["program"], report["vault"], folder
    with ThreadPoolExecutor() as pool:
        runs = {name: pool.submit(probe, *arguments) for name, (probe, _) in _PROBES.items()}
    for name, run in runs.items():
        try:
            run.result()
        except (KmdError, OSError, SubprocessError, ValueError) as error:
            remedy = f"see that {report['program']} is this kmd, and try `{_PROBES[name][1]}` yourself"
            problems.append(Diagnosis(f"the {name} failed its probe: {error}", remedy))
        report["probes"][name] = run.exception() is None


def _health(snapshot: Snapshot) -> tuple[dict[str, Any], list[Diagnosis]]:
    findings = snapshot.findings()
    root, skipped = snapshot.config.root, sorted(snapshot.skipped())
    pages = {
        "indexed": snapshot.page_count,
        "held": snapshot.held,
        "held_files": paths_from(os.getcwd(), root, snapshot.held),
        "skipped": skipped,
        "skipped_files": paths_from(os.getcwd(), root, skipped),
        "errors": len(snapshot.errors),
        "warnings": len(findings) - len(snapshot.errors),
    }
    problems = [
        Diagnosis(f"{openable(root, it.path)}:{it.line} {it.message}", "fix the trigger, or remove it")
        for it in findings
        if it.rule == "trigger-never-fires"
    ]
    if snapshot.errors:
        errors = counted(len(snapshot.errors), "error")
        problems.append(Diagnosis(f"the vault has {errors}", "run `kmd validate`, and fix what it lists"))
    return pages, problems
