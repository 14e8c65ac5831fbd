"""`reliability-checks init`."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from reliability_checks.entry.console import Exit, show, show_aside
from reliability_checks.entry.reading_flags import datasets_in, reading_flags
from reliability_checks.entry.run_command import DEFAULT_CONFIG
from reliability_checks.errors import ConfigError, DataError, ReliabilityError, quoted
from reliability_checks.reports.escaping import escape_ci_commands, printable

_SCHEMA = "reliability.schema.json"


@click.command(
    epilog="""\b
Examples:
  reliability-checks init ratings.csv
  reliability-checks init "raters/*.xlsx" --output checks/reliability.yaml
  reliability-checks init export.json --output -
  reliability-checks init survey.csv --headings "Clip {item}" --scale grades

Exit code: 0 a config was written, 2 none was."""
)
@click.argument(
    "datafiles", nargs=-1, required=True, metavar="DATAFILE...", type=click.Path(readable=False)
)
@click.option(
    "--output",
    "-o",
    default=DEFAULT_CONFIG,
    metavar="FILE",
    type=click.Path(readable=False, allow_dash=True),
    help=f"Where to write; {DEFAULT_CONFIG} by default, and - prints. Never overwritten.",
)
@reading_flags
def init(datafiles: Sequence[str], output: str, **flags: Any) -> Exit:
    """Look at the data, and write a commented config that runs as it stands.

    Where the data can be read in several ways, it asks which is right.
    """
    from reliability_checks.init.starter_config import config_text, summary_text

    config = None if output == "-" else Path(output)
    command = ["reliability-checks", "init", *(f"./{n}" if n[:1] == "-" else n for n in datafiles)]
    command += [] if output == DEFAULT_CONFIG else ["--output", output]
    try:
        base = _folder_of(config)
        proposals = datasets_in(_relative(datafiles, base), base, command, **flags)
        if config is None:
            show(config_text(proposals, None), encoding="utf-8")
            return Exit.PASSED
        schema = _schema_in(base)
        _create(config, config_text(proposals, schema))
    except ReliabilityError as error:
        lines = map(printable, f"No config was written.\n{error}".splitlines())
        show_aside(escape_ci_commands("\n".join(lines) + "\n"))
        return Exit.NO_VERDICT
    beside = f", with {schema} for editors" if schema else ""
    argument = "" if output == DEFAULT_CONFIG else f" {shlex.quote(output)}"
    closing = [f"Wrote {output}{beside}.", f"Next: reliability-checks run{argument}"]
    show(summary_text(proposals, closing))
    return Exit.PASSED


def _folder_of(config: Path | None) -> Path:
    """Refuses before the data is read, which may take a while."""
    if config is None:
        return Path.cwd()
    if os.path.lexists(config):
        raise _taken(config)
    if not config.parent.is_dir():
        raise ConfigError(f"There is no folder {quoted(str(config.parent), 200)}. Make it first.")
    return config.parent.resolve()


def _taken(path: Path) -> ConfigError:
    return ConfigError(
        f"{path} is there already, and is never overwritten. Name another file with --output, "
        "or print the config with `--output -`."
    )


def _relative(datafiles: Sequence[str], base: Path) -> list[str]:
    """The paths as the config will hold them."""
    from reliability_checks.sources.paths import find_files

    if "-" in datafiles or not all(f.path.is_file() for f in find_files(datafiles, Path())):
        raise DataError("A config needs a file that it can read again. Save the data as one.")
    paths = []
    for name in datafiles:
        path = Path(name).expanduser()
        path = path.parent.resolve() / path.name
        with suppress(ValueError):  # On another drive there is no relative path.
            path = Path(os.path.relpath(path, base))
        text = path.as_posix()
        if text.encode(errors="replace").decode() != text:
            raise DataError(f"The name {quoted(name)} is not valid text. Rename the file.")
        paths.append(f"./{text}" if text.startswith("~") else text)
    return paths


def _schema_in(folder: Path) -> str | None:
    """The name of a file here that holds the schema, which is written if need be."""
    import hashlib

    from reliability_checks.config.schema import schema_text

    text = schema_text()
    digest = hashlib.sha256(text.encode()).hexdigest()[:8]
    for name in (_SCHEMA, _SCHEMA.replace(".json", f".{digest}.json")):
        with suppress(ConfigError):
            _create(folder / name, text)
        with suppress(OSError, UnicodeError):
            if (folder / name).is_file() and (folder / name).read_text("utf-8") == text:
                return name
    return None


def _create(path: Path, text: str) -> None:
    is_created = False
    try:
        with path.open("x", encoding="utf-8", newline="\n") as stream:
            is_created = True
            stream.write(text)
        is_created = False
    except FileExistsError:
        raise _taken(path) from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be written ({error.strerror}).") from None
    finally:
        if is_created:  # Half a config could lack the check that would have failed.
            path.unlink(missing_ok=True)
