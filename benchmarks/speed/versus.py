"""Side by side with other packages, taking turns on the same files."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.speed.data import Shape
from benchmarks.speed.regions import Marked
from benchmarks.speed.sources import CROWD
from benchmarks.speed.timing import Timing, median, timed, timed_gate

PACKAGES = [
    *("pandas", "polars", "pyarrow", "pingouin", "rater-agreement", "scikit-learn"),
    *("statsmodels", "krippendorff", "nltk", "mixedlm", "mixedlm-rs", "adbc-driver-sqlite"),
    *("seqeval", "hotcoco", "orjson"),
]
_READ = "d <- data.table::fread(commandArgs(TRUE));"
_IN_R = {
    "irr": "w <- data.table::dcast(d, item ~ rater, value.var = 'rating')[, -1];"
    "cat(sprintf('%.9f', irr::icc(w, 'twoway', 'agreement')$value))",
    "lme4": "m <- lme4::lmer(rating ~ x1 + x2 + (1 | item), d,"
    "control = lme4::lmerControl(calc.derivs = FALSE));"
    "cat(sprintf('%.9f', 1 / (1 + lme4::getME(m, 'theta')^-2)))",
}
_SLOW_SECONDS = 20


@dataclass(frozen=True)
class Workload:
    name: str
    shape: Shape | Marked
    check: dict[str, Any]
    peers: tuple[str, ...] = ()
    tolerance: float = 1e-7
    suffix: str = ".csv"
    dataset: dict[str, Any] = field(default_factory=dict)


_ICC, _ALPHA = {"statistic": "icc"}, {"statistic": "krippendorff_alpha"}
_F1, _COCO = {"statistic": "f1"}, {"format": "coco", "regions": "boxes"}
WORKLOADS = [
    Workload(
        "ICC, 300 ratings", Shape(100, 3, 3), _ICC, ("pingouin", "polars_rater_agreement", "irr")
    ),
    Workload("ICC, 10^7", Shape(2_000_000), _ICC, ("pingouin", "polars_rater_agreement")),
    Workload(
        "Kappa, 10^7",
        Shape(5_000_000, 2, 2, 5),
        {"statistic": "cohen_kappa"},
        ("scikit_learn", "polars_statsmodels"),
    ),
    Workload(
        "Alpha, 10^7, 2,000 raters",
        Shape(2_000_000, 5, 2000, 5),
        _ALPHA,
        ("krippendorff", "polars_krippendorff"),
    ),
    Workload(
        "Interval alpha, 10^4 distinct",
        Shape(2000, decimals=9),
        _ALPHA | {"level": "interval"},
        ("nltk",),
    ),
    Workload(
        "Random-intercept REML, 10^6",
        Shape(200_000, covariates=True),
        {"statistic": "mixed_icc", "fixed_effects": ["x1", "x2"]},
        ("lme4", "mixedlm_rs"),
        1e-4,
    ),
    Workload(
        "Crossed REML, 10^6, 2,000 raters",
        Shape(200_000, 8, 2000, uneven=True),
        _ICC,
        ("mixedlm",),
        1e-4,
    ),
    Workload("JSON Lines, 5 x 10^6", CROWD, _ALPHA, ("polars_krippendorff",), suffix=".jsonl"),
    Workload("SQLite, 5 x 10^6", CROWD, _ALPHA, ("polars_krippendorff",), suffix=".sqlite"),
    Workload(
        "Regions: 1.4 x 10^6 spans",
        Marked(100_000, 5),
        _F1,
        ("seqeval", "polars_join"),
        suffix=".jsonl",
        dataset={"format": "doccano", "regions": "spans"},
    ),
    Workload(
        "Regions: 10^6 boxes",
        Marked(50_000, 7),
        _F1,
        ("hotcoco",),
        1e-4,
        suffix=".json",
        dataset=_COCO,
    ),
    Workload("Regions: 10^4 boxes an image", Marked(2, 11_000), _F1, suffix=".json", dataset=_COCO),
    Workload("Alpha, 10^8, 2,000 raters", Shape(20_000_000, 5, 2000, 5), _ALPHA),
]


def rows(python: Path, only: str, repeats: int) -> Iterator[list[str]]:
    """`python` has the peers installed. Those in R run if `Rscript` is on the path."""
    yield ["Workload", "Ours", "Peer", "Peer's time", "Speed-up", "Our memory", "Peer's memory"]
    for workload in WORKLOADS:
        if only.lower() not in workload.name.lower():
            continue
        path = workload.shape.saved_as(workload.suffix)
        query = {"url": f"sqlite:///{path}", "query": "SELECT * FROM ratings"}
        dataset = {"sql": query} if path.suffix == ".sqlite" else {"path": path}
        commands = {
            peer: ["Rscript", "-e", _READ + _IN_R[peer], path]
            if peer in _IN_R
            else [python, Path(__file__).with_name("peers.py"), peer, path]
            for peer in workload.peers
            if peer not in _IN_R or shutil.which("Rscript")
        }
        own, theirs = [], {peer: list[Timing]() for peer in commands}
        for _ in range(repeats):
            own.append(timed_gate(dataset | workload.dataset, [workload.check]))
            for peer, command in commands.items():
                if not any(each.seconds > _SLOW_SECONDS for each in theirs[peer]):
                    theirs[peer].append(timed(command))
        ours = median(own)
        for peer, timings in theirs.items():
            yield _compared(workload, ours, peer, median(timings))
        if not theirs:
            yield [
                workload.name,
                f"{ours.seconds:.2f} s",
                "",
                "",
                "",
                f"{ours.megabytes:,.0f} MB",
                "",
            ]


def _compared(workload: Workload, ours: Timing, peer: str, theirs: Timing) -> list[str]:
    estimate = json.loads(ours.output)["checks"][0]["estimate"]
    if not theirs.output or not abs(float(theirs.output) - estimate) <= workload.tolerance:
        raise RuntimeError(f"{workload.name}: {peer} gives {theirs.output!r}, we give {estimate}")
    return [
        workload.name,
        f"{ours.seconds:.2f} s",
        f"{peer} (R)" if peer in _IN_R else peer,
        f"{theirs.seconds:.2f} s",
        f"{theirs.seconds / ours.seconds:.1f}x",
        f"{ours.megabytes:,.0f} MB",
        f"{theirs.megabytes:,.0f} MB",
    ]
