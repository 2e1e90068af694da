"""Write a check's report for a terminal, as Markdown, or as data."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from kmd.reports.check.collect import SEVERITIES, Decision, Remark, Report
from kmd.reports.check.history import History, Sample, Trial
from kmd.system.paths import path_from, paths_from, relative, respelt
from kmd.text.terminal import and_more, clipped, counted, one_line

_MOST_OF_A_RULE, _MOST_FILES = 20, 3
_MOST_ROWS, _MOST_ROWS_OF_A_RULE, _LONGEST_CODE = 20, 5, 240  # in Markdown


def as_data(report: Report, folder: str) -> dict[str, Any]:
    return {
        "findings": [_with_file(it, report.top, folder) for it in report.findings],
        "pages": [
            _with_file(it, report.root, folder) | {"governed_files": paths_from(folder, report.top, it.files)}
            for it in report.pages
        ],
        "skipped": report.skipped,
        "excused": report.excused,
    }


def as_text(report: Report, folder: str) -> Iterator[str]:
    """Paths open from `folder`."""
    shown, left_out = first_of_each(report.findings, _MOST_OF_A_RULE)
    for it in shown:
        place = f"{path_from(folder, report.top, it.path)}:{it.line} " if it.path else ""
        yield f"{it.severity}: {place}[{it.rule}] {respelt(it.message, it.others, folder, report.top)}"
    yield from (
        f"({count} more of [{rule}]; `--format json` has them all)" for rule, count in left_out.items()
    )
    if report.pages:
        yield from [""] if shown else []
        yield "Pages that govern the changed files:"
        for page in report.pages:
            yield f"- {path_from(folder, report.root, page.path)}{_marks(page)}: {page.title}".removesuffix(
                ": "
            )
            yield f"    {and_more(paths_from(folder, report.top, page.files[:_MOST_FILES]), len(page.files))}"
        yield ""
    yield f"check: {summary(report)}"


def as_markdown(report: Report) -> Iterator[str]:
    yield from ("### kmd check", "", f"{summary(report)}.")
    if report.findings:
        shown = first_of_each(report.findings, _MOST_ROWS_OF_A_RULE)[0][:_MOST_ROWS]
        yield ""
        for it in shown:
            place = f" at {_code(f'{it.path}:{it.line}')}" if it.path else ""
            yield f"- **{it.severity}** {_code(it.rule)}{place}: {_code(it.message)}"
        yield from _more(len(report.findings) - len(shown))
    if report.pages:
        yield from ("", "#### Pages that govern the changed files", "")
        for page in report.pages[:_MOST_ROWS]:
            path = relative(os.path.join(report.root, page.path), report.top)
            files = and_more([*map(_code, page.files[:_MOST_FILES])], len(page.files))
            yield f"- {_code(page.title or page.path)} in {_code(path)}{_marks(page)}: {files}"
        yield from _more(len(report.pages) - _MOST_ROWS)


def summary(report: Report) -> str:
    counts = Counter(it.severity for it in report.findings)
    found = ", ".join(counted(counts[it], it) for it in SEVERITIES if counts[it]) or "no findings"
    parts = [
        f"{found} in {counted(report.files, 'changed file')}",
        f"{counted(report.judged, 'rule')} judged",
    ]
    if report.skipped:
        parts[-1] += f", {len(report.skipped)} skipped as needing a session"
    if report.excused:
        parts.append(f"{counted(report.excused, 'line')} excused")
    return "; ".join(parts)


def governs(report: Report, page: Decision) -> str:
    """Say in one line what a page governs."""
    path = relative(os.path.join(report.root, page.path), report.top)
    files = and_more(page.files[:_MOST_FILES], len(page.files))
    return f"{page.title} ({path}){_marks(page)} governs {files}"


def first_of_each(findings: Sequence[Remark], most: int) -> tuple[list[Remark], dict[str, int]]:
    """Keep each rule's first findings, and count the rest."""
    counts: Counter[str] = Counter()
    kept = []
    for finding in findings:
        counts[finding.rule] += 1
        if counts[finding.rule] <= most:
            kept.append(finding)
    return kept, {rule: count - most for rule, count in counts.items() if count > most}


def history_data(history: History, top: str, folder: str) -> dict[str, Any]:
    rules = [
        it._asdict() | {"samples": [_with_file(each, top, folder) for each in it.samples]}
        for it in history.rules
    ]
    return history._asdict() | {"rules": rules}


def history_text(history: History, top: str, folder: str) -> Iterator[str]:
    for trial in history.rules:
        yield f"{trial.rule}: {_tally(trial, history)}"
        for sample in trial.samples:
            yield f"  {sample.commit} {sample.subject}"
            if sample.path:
                yield f"      {_place(sample, path_from(folder, top, sample.path))}"
    if history.skipped:
        yield f"Skipped, as needing a session or a branch: {', '.join(history.skipped)}"
    yield f"check: {counted(len(history.rules), 'rule')} tried on {counted(history.commits, 'commit')}"


def history_markdown(history: History) -> Iterator[str]:
    yield from (f"### kmd check, on the last {counted(history.commits, 'commit')}", "")
    for trial in history.rules[:_MOST_ROWS]:
        yield f"- {_code(trial.rule)} {_tally(trial, history)}"
        yield from (
            f"  - {it.commit} {_code(_place(it, it.path) if it.path else it.subject)}" for it in trial.samples
        )
    yield from _more(len(history.rules) - _MOST_ROWS)


def _with_file(item: Remark | Decision | Sample, root: str, folder: str) -> dict[str, Any]:
    data = {key: value for key, value in item._asdict().items() if key != "others"}
    return data | {"file": item.path and path_from(folder, root, item.path)}


def _tally(trial: Trial, history: History) -> str:
    share = f"{len(trial.commits)} of {counted(history.commits, 'commit')}"
    return (
        f"{share} change its files, perhaps by a generator"
        if trial.only_writes
        else f"would have stopped {share}"
    )


def _place(sample: Sample, path: str) -> str:
    return f"{path}:{sample.line}: {sample.text}" if sample.text else path


def _marks(page: Decision) -> str:
    marks = ["changed too", *page.marks] if page.changed else page.marks
    return f" ({', '.join(marks)})" if marks else ""


def _more(count: int) -> list[str]:
    return [f"- and {count} more"] if count > 0 else []


def _code(text: str) -> str:
    """Put text in a code span, the one place where GitHub makes no link or mention of it."""
    text = one_line(clipped(text, _LONGEST_CODE))
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"
