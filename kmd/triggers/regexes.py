"""Users' regexes: written for JavaScript, and stopped when they run too long."""

import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from kmd.lean_typing import Any
from kmd.triggers.javascript import NoEqual, Translation

TIME_LIMIT = 0.25  # of processor time, so that a busy machine does not turn a gate off


class Unusable(Exception):
    """This regex gives no answer, so its trigger cannot."""


class TimedOut(Unusable, TimeoutError):
    pass


def syntax_error(source: str) -> str | None:
    """Say why no regex engine would take this pattern."""
    try:
        _compile(Translation(source).python, 0)
    except re.error as error:
        return error.msg
    except NoEqual:
        pass
    return None


def incompatibility(source: str) -> str | None:
    """Say why a pattern with no syntax error cannot be used all the same."""
    try:
        _compile(Translation(source).python, 0)
    except NoEqual as error:
        return str(error)
    return None


def is_negative(source: str) -> bool:
    """Whether it has a negative lookaround, and so may match a text because of what that lacks."""
    return "!" in source and _translate(source).is_negative


def found(
    sources: Sequence[str], texts: Sequence[str], *, ignore_case: bool = False, as_command: bool = False
) -> bool:
    """Whether any pattern matches in any text. A command is matched from its start, as one line."""
    return any(_matches(sources, texts, re.IGNORECASE if ignore_case else 0, as_command, only_first=True))


def matching(sources: Sequence[str], texts: Sequence[str]) -> set[str]:
    """Return the texts in which any pattern matches."""
    return {text for hits in _matches(sources, texts, 0, False, only_first=False) for text in hits}


def _matches(
    sources: Sequence[str], texts: Sequence[str], flags: int, as_command: bool, *, only_first: bool
) -> Iterator[list[str]]:
    """Yield the texts that each pattern matches."""
    deadline = time.process_time() + TIME_LIMIT
    for source in sources if texts else ():
        translation = _translate(source, dot_all=as_command)
        opening = "" if flags else translation.opening
        try:
            if candidates := [text for text in texts if opening in text]:
                yield _run(
                    translation.python, flags, candidates, as_command, deadline, 1 if only_first else None
                )
        except TimeoutError:
            raise TimedOut(f"/{source}/ ran for more than {TIME_LIMIT * 1000:.0f} ms") from None
        except (NoEqual, re.error) as error:
            raise Unusable(f"/{source}/ cannot be used: {error}") from None


@lru_cache(maxsize=1024)
def _translate(source: str, *, dot_all: bool = False) -> Translation:
    try:
        return Translation(source, dot_all=dot_all)
    except (NoEqual, re.error) as error:
        raise Unusable(f"/{source}/ cannot be used: {error}") from None


def _run(
    python: str, flags: int, texts: list[str], anchored: bool, deadline: float, most: int | None
) -> list[str]:
    def left() -> float:
        return max(deadline - time.process_time(), 0.001)

    pattern = _compile(python, flags)
    if isinstance(pattern, re.Pattern) and (restore := _start_timer(left())):
        try:
            return list(islice(filter(pattern.match if anchored else pattern.search, texts), most))
        finally:
            restore()
    started = time.process_time()
    pattern = _compile_slowly(python, flags)
    deadline += time.process_time() - started  # importing the module is not the pattern's doing
    test = pattern.match if anchored else pattern.search
    return list(islice((text for text in texts if test(text, timeout=left())), most))


def _start_timer(seconds: float) -> Callable[[], None] | None:
    """Start a CPU timer, and return what stops it. Only the main thread has one, and not on Windows."""
    if sys.platform == "win32":
        return None
    import _signal as signal  # type: ignore[import-not-found]  # `signal` itself builds enums on import

    def interrupt(*_: object) -> None:
        raise TimeoutError

    def restore() -> None:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)

    try:
        previous = signal.signal(signal.SIGPROF, interrupt)
    except ValueError:
        return None
    signal.setitimer(signal.ITIMER_PROF, seconds)
    return restore


def _compile(python: str, flags: int) -> Any:
    try:
        return re.compile(python, flags)
    except (OverflowError, RecursionError):
        raise NoEqual("it is too large") from None
    except re.error as error:
        if "look-behind" not in error.msg:
            raise
    return _compile_slowly(python, flags)


def _compile_slowly(python: str, flags: int) -> Any:
    """Compile with `regex`, which has a timeout and lookbehinds of any length, but is slow to import."""
    import regex

    try:
        return regex.compile(python, flags)
    except regex.error as error:
        raise re.error(str(error)) from None
