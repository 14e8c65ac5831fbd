"""Only misses lower a recall, and only false alarms a precision, so only those are to redo."""

import csv

import pytest

import reliability_checks
from tests.command import wide, write_gate

LABELS = wide("a,b a,b b,a a,a*20 b,b*20"), {"layout": "wide"}, {"label": "a"}
SPANS = (
    "item,rater,start,end,rating\n"
    + "".join(f"i{n},r1,0,4,a\ni{n},r2,,,\n" for n in (1, 2))
    + "i3,r1,,,\ni3,r2,0,4,a\n"
    + "".join(f"i{n},r{r},{n},50,a\n" for n in range(4, 30) for r in (1, 2)),
    {"regions": "spans"},
    {},
)


@pytest.mark.parametrize("data", [LABELS, SPANS], ids=["labels", "spans"])
@pytest.mark.parametrize(
    ("statistic", "items"), [("recall", "i1 i2"), ("precision", "i3"), ("f1", "i1 i2 i3")]
)
def test_the_items_to_redo_are_those_that_lower_the_statistic(tmp_path, data, statistic, items):
    content, dataset, check = data
    check = check | {"statistic": statistic, "reference": "r1", "min": 0.99}
    run = reliability_checks.run(write_gate(tmp_path, content, dataset, **check))
    rows = csv.DictReader(reliability_checks.render(run, "csv").splitlines())
    assert sorted(row["item"] for row in rows) == items.split()
    assert run.checks[0].diagnosis.items.to_redo == len(items.split())
