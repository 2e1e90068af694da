"""Search two vaults at once: the project's, and the machine's default."""

import os
from collections.abc import Callable

from kmd.config.locate import default_vault_root
from kmd.config.settings import load_config
from kmd.errors import CodedError, KmdError
from kmd.index.refresh import consult
from kmd.index.snapshot import Snapshot
from kmd.search.results import Hit, Query, Results
from kmd.text.timestamps import instant

Ask = Callable[[Callable[[Snapshot], Results]], Results]

_VERDICTS = ("none", "weak", "strong")


def search_all(root: str, ask: Ask, query: Query, search: Callable[[Snapshot, Query], Results]) -> Results:
    """Search both vaults. `ask` consults the one at `root`. A filter need be valid in only one."""
    answers: dict[str, Results] = {}
    notes: list[str] = []
    refusal = None
    try:
        answers[root] = ask(lambda snapshot: search(snapshot, query))
    except CodedError as error:
        refusal = error
    try:
        if (other := default_vault_root()) != root:
            answers[other] = consult(load_config(other), lambda snapshot: search(snapshot, query))
    except CodedError:
        pass
    except (KmdError, OSError) as error:
        notes.append(f"The default vault was not searched: {error}")
    if refusal and not answers:
        raise refusal
    return _merged(answers, query, notes)


def _merged(answers: dict[str, Results], query: Query, notes: list[str]) -> Results:
    hits = [hit for root, answer in answers.items() for hit in _comparable(answer["results"], root)]
    if query.text.strip():
        hits.sort(key=lambda hit: -hit["score"])
    else:
        hits.sort(key=lambda hit: -(instant(hit["updated"] or "") or 0))
    merged = {
        "results": hits[: query.limit],
        "match": max((answer["match"] for answer in answers.values()), key=_VERDICTS.index),
    }
    notes += [f"{root}: {note}" for root, answer in answers.items() for note in answer.get("notes", [])]
    if held := {root: answer["held"] for root, answer in answers.items() if "held" in answer}:
        paths = [os.path.join(root, path) for root, each in held.items() for path in each["paths"]]
        files = [file for each in held.values() for file in each["files"]]
        merged["held"] = {"count": sum(it["count"] for it in held.values()), "paths": paths, "files": files}
    return merged | ({"notes": notes} if notes else {})


def _comparable(hits: list[Hit], root: str) -> list[Hit]:
    """Rescale scores by the greatest strength, since only strengths do not depend on a vault's size."""
    scale = max(hit["strength"] for hit in hits) / hits[0]["score"] if hits and hits[0]["score"] else 0
    return [hit | {"score": round(hit["score"] * scale, 4), "vault": root} for hit in hits]
