"""`reliability-checks validate` and `reliability-checks schema`."""

from collections.abc import Sequence

import click

from reliability_checks.entry.console import Exit, show
from reliability_checks.entry.run_command import DEFAULT_CONFIG, publish
from reliability_checks.errors import counted
from reliability_checks.stats.catalog import STATISTICS


@click.command(
    epilog=f"Statistics: {', '.join(STATISTICS)}.\n\n"
    "\b\nExample:\n  reliability-checks validate configs/*.yaml"
)
@click.argument("configs", nargs=-1, metavar="[CONFIG]...", type=click.Path(readable=False))
def validate(configs: Sequence[str]) -> Exit:
    """Check configs for mistakes, without reading data."""
    from reliability_checks.config.load import load_configs
    from reliability_checks.gate.record import RunResult
    from reliability_checks.reports.escaping import printable

    loaded, problems = load_configs(configs or [DEFAULT_CONFIG])
    for config in loaded:
        sizes = (
            f"{counted(len(config.checks), 'check')} on {counted(len(config.datasets), 'dataset')}"
        )
        show(f"{printable(str(config.file))} is valid: {sizes}.\n")
    return publish(RunResult(errors=tuple(problems))) if problems else Exit.PASSED


@click.command(epilog="\b\nExample:\n  reliability-checks schema > reliability.schema.json")
def schema() -> None:
    """Print the config's JSON Schema, for editors."""
    from reliability_checks.config.schema import schema_text

    show(schema_text(), encoding="utf-8")
