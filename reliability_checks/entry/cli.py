"""The command line. Each command imports what it needs only once it runs."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import click

from reliability_checks import __version__
from reliability_checks.entry.config_commands import schema, validate
from reliability_checks.entry.console import Exit, complain, outlast_reader
from reliability_checks.entry.describe_command import describe
from reliability_checks.entry.hook_command import hook
from reliability_checks.entry.init_command import init
from reliability_checks.entry.plan_command import plan
from reliability_checks.entry.run_command import run
from reliability_checks.entry.sample_command import sample


@click.group(
    commands=[run, init, describe, validate, plan, sample, hook, schema],
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="""\b
Examples:
  reliability-checks init ratings.csv     write a config for this file
  reliability-checks run                  evaluate it
  reliability-checks describe ratings.csv every coefficient, with no config
  reliability-checks plan --lower-bound 0.5 --target 0.8

\b
Tab completion (for zsh, zsh_source):
  eval "$(_RELIABILITY_CHECKS_COMPLETE=bash_source reliability-checks)"

Exit code: 0 nothing failed, 1 a check failed, 2 no verdict.""",
)
@click.version_option(__version__, prog_name="reliability-checks")
def command() -> None:
    """A gate for rated data: does it reach the reliability that you require?"""


def main() -> NoReturn:
    # Start-up is most of a small run: collecting cycles among the imports is time lost.
    gc.set_threshold(200_000)
    # Idle OpenBLAS threads would otherwise spin on the core that reading needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # Pydantic would search every installed package for plugins, none of which we could need.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    signal.signal(signal.SIGTERM, _interrupt)
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, _interrupt)
    outlast_reader()
    code = _outcome()
    with suppress(KeyboardInterrupt):
        atexit._run_exitfuncs()  # Libraries remove their temporary files here.
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    # Tearing down NumPy and Arrow takes longer than a small check, and a closed pipe would
    # change the exit code.
    os._exit(code)


def _interrupt(*_: object) -> NoReturn:
    """Unwind, which removes drafts. A second signal ends the process at once."""
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.SIG_DFL)
    raise KeyboardInterrupt


def _outcome() -> int:
    try:
        # On Windows click expands globs, but the hook's are patterns for it to match.
        expand = sys.argv[1:2] != ["hook"]
        code = command(
            prog_name="reliability-checks", standalone_mode=False, windows_expand_args=expand
        )
        return int(code or Exit.PASSED)
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
    except (click.Abort, KeyboardInterrupt):
        complain("Interrupted, so there is no verdict.")
    except SystemExit as stop:
        # Completion ends so. Any other code is click's, and must not read as a failed check.
        return Exit.NO_VERDICT if stop.code else Exit.PASSED
    except Exception as error:
        from reliability_checks.errors import explain_failure

        complain(explain_failure(error))
    return Exit.NO_VERDICT
