"""What can go wrong. A missed threshold is a result, never one of these."""

import re
from collections.abc import Iterable

from reliability_checks.frozen import Frozen

_LOGIN = r"(\w:/+[^:/\s]*:).*@"
_SECRET_SETTING = r"(?i)((?:pass|pwd|secret|token|key|credential)\w{0,20}\s*=\s*)(\{[^}]*\}|[^&;]+)"


class ReliabilityError(Exception):
    """Base of every error that is explained to the user in its message."""


class Problem(Frozen):
    """One fault, and where it is when that is known."""

    message: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return f"{place}: {self.message}" if place else self.message


class ConfigError(ReliabilityError):
    """The config or the call is wrong. Holds every problem that was found."""

    def __init__(self, *problems: Problem | str) -> None:
        self.problems = tuple(Problem(p) if isinstance(p, str) else p for p in problems)
        super().__init__("\n".join(map(str, self.problems)))


class DataError(ReliabilityError):
    """The data cannot be read, or does not suit the statistic: there is no verdict."""


class UndefinedStatistic(ReliabilityError):
    """The data is sound but shows nothing about reliability, so the check fails."""


def quoted(text: str, limit: int = 60) -> str:
    """Show a user's text in a message: quoted, cut short, control characters spelled out."""
    text = without_passwords(text[:2000])
    return repr(text if len(text) <= limit else text[: limit - 3] + "...")


def without_passwords(text: str) -> str:
    """Mask what stands where a URL or a connection string keeps its password."""
    if not any(sign in text.lower() for sign in (":/", "password=", "pwd=")):
        return text
    return re.sub(_SECRET_SETTING, r"\1***", re.sub(_LOGIN, r"\1***@", text))


def listed(names: Iterable[str], limit: int = 12, *, total: int = 0) -> str:
    """Show a user's names in a message, counting the rest: those past `limit`, up to `total`."""
    every = list(names)
    shown, rest = every[:limit], max(total, len(every))
    return ", ".join(map(quoted, shown)) + f" and {rest - len(shown):,} more" * (rest > len(shown))


def counted(number: float, noun: str) -> str:
    """Return "1 item" or "1,200 items"."""
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def install_hint(extra: str) -> str:
    return f"In a clone of reliability-checks, run: pip install '.[{extra}]'"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" when a known name is close to `word`, else nothing."""
    from difflib import get_close_matches

    spellings = {name.casefold(): name for name in known}
    close = get_close_matches(word.casefold()[:200], spellings, n=1)
    return f" Did you mean {quoted(spellings[close[0]])}?" if close else ""


def explain_failure(error: BaseException) -> str:
    if isinstance(error, ReliabilityError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Split the data, or use a larger machine."
    if isinstance(error, OSError):
        return f"The system refused: {error}."
    from pathlib import Path
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}:{frame.lineno}"
    return (
        f"Internal error at {place}: {type(error).__name__} {quoted(str(error), 300)}. "
        "This is a fault in reliability-checks; please report it."
    )
