"""The docs' tables of keys and statistics. `python -m tests.doc_tables` rewrites them."""

import re

from reliability_checks.config.rules import OPTIONS
from reliability_checks.config.schema import config_schema
from reliability_checks.stats.catalog import STATISTICS
from tests.command import ROOT

PAGES = [ROOT / "docs/reference/config.md", ROOT / "docs/guides/choosing.md"]


def table(heading, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [heading, ["---"] * len(heading), *rows])


def keys(model, wanted=lambda key: True):
    rows = []
    for key, schema in config_schema()["$defs"][model]["properties"].items():
        choices = [] if key == "statistic" else schema.get("enum", [])
        unsaid = [f"`{choice}`" for choice in choices if f"`{choice}`" not in schema["description"]]
        values = f" One of {', '.join(f'`{choice}`' for choice in choices)}." if unsaid else ""
        default = f"`{str(schema['default']).lower()}`" if "default" in schema else ""
        rows += [[f"`{key}`", default, schema["description"] + values]] * wanted(key)
    return table(["Key", "Default", "Meaning"], rows)


def tables():
    statistics = [
        [f"`{name}`", each.summary, ", ".join(f"`{option}`" for option in each.options)]
        for name, each in STATISTICS.items()
    ]
    return {
        "dataset": keys("Dataset"),
        "check": keys("Check", lambda key: key not in OPTIONS),
        "options": keys("Check", lambda key: key in OPTIONS),
        "statistics": table(["`statistic`", "Measures", "Options"], statistics),
    }


def current(page):
    made = tables()
    return re.sub(
        r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)",
        lambda match: match[1] + made[match[2]] + match[3],
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(current(page), encoding="utf-8")
