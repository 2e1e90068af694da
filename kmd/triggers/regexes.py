"""Users' regexes: written for JavaScript, and stopped when they run too long."""

import re
import sys
import time
from collections.abc import Callable, Sequence

from kmd.lean_typing import Any
from kmd.triggers.javascript import NoEqual, Translation

TIME_LIMIT = 0.25  # of processor time, so that a busy machine does not turn a gate off


class Unusable(Exception):
    """This regex gives no answer, so its trigger cannot."""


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
    flags = re.IGNORECASE if ignore_case else 0
    deadline = time.process_time() + TIME_LIMIT
    for source in sources:
        translation = _translate(source, dot_all=as_command)
        opening = "" if ignore_case else translation.opening
        candidates = [text for text in texts if opening in text]
        try:
            if candidates and _run(translation.python, flags, candidates, as_command, deadline):
                return True
        except TimeoutError:
            raise Unusable(f"/{source}/ ran for more than {TIME_LIMIT * 1000:.0f} ms") from None
        except (NoEqual, re.error) as error:
            raise Unusable(f"/{source}/ cannot be used: {error}") from None
    return False


def _translate(source: str, *, dot_all: bool = False) -> Translation:
    try:
        return Translation(source, dot_all=dot_all)
    except (NoEqual, re.error) as error:
        raise Unusable(f"/{source}/ cannot be used: {error}") from None


def _run(python: str, flags: int, texts: list[str], anchored: bool, deadline: float) -> bool:
    def left() -> float:
        return max(deadline - time.process_time(), 0.001)

    pattern = _compile(python, flags)
    if isinstance(pattern, re.Pattern) and (restore := _start_timer(left())):
        try:
            return any(map(pattern.match if anchored else pattern.search, texts))
        finally:
            restore()
    started = time.process_time()
    pattern = _compile_slowly(python, flags)
    deadline += time.process_time() - started  # importing the module is not the pattern's doing
    test = pattern.match if anchored else pattern.search
    return any(test(text, timeout=left()) for text in texts)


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
