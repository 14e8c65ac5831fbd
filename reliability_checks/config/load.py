"""From a file or a mapping to a `Config`, with every fault reported together."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import ErrorDetails, ValidationError

from reliability_checks.config.bars import bar_faults, defaults_for
from reliability_checks.config.explain import explain
from reliability_checks.config.models import Check, Dataset
from reliability_checks.config.rules import OPTIONS, check_faults, dataset_faults
from reliability_checks.config.yaml_text import MAX_CONFIG_BYTES, Location, read_yaml
from reliability_checks.errors import ConfigError, Problem, did_you_mean, listed, quoted
from reliability_checks.frozen import Frozen, field
from reliability_checks.stats.catalog import STATISTICS
from reliability_checks.text import decoded

_SECTIONS = ("datasets", "defaults", "checks")
_BARS = {"min": -1, "max": 0}
_STAND_INS = {"name": "check", "statistic": "icc"}
"""Take the place of required keys that are wrong, so that the other keys can still be judged."""
_KEYWORDS = OPTIONS - {"fixed_effects", "visit"} | {
    *("format", "layout", "rater_from", "invalid", "duplicates"),
    *("statistic", "gate_on", "interval", "per", "between", "transform"),
}
"""Keys whose values are our own words, and may be typed in any case."""
Model = TypeVar("Model", Check, Dataset)


class Config(Frozen):
    datasets: Mapping[str, Dataset]
    checks: tuple[Check, ...]
    file: str | None = None
    base: Path = Path()
    """The folder that paths start from."""
    lines: Mapping[str, int | None] = field(default_factory=dict)
    """The line of each check, by its name."""


def load_config(path: str | Path) -> Config:
    file = str(path)
    try:
        with Path(path).open("rb") as stream:
            content = stream.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        advice = "Name a config, or write one with `reliability-checks init DATAFILE`."
        message = f"The config cannot be read ({error.strerror}). {advice}"
        raise ConfigError(Problem(message, file)) from None
    if len(content) > MAX_CONFIG_BYTES:
        message = f"A config may be {MAX_CONFIG_BYTES >> 20} MB at most. Is this a data file?"
        raise ConfigError(Problem(message, file))
    if (text := decoded(content)) is None:
        raise ConfigError(Problem("This is not text. Save the config as UTF-8.", file))
    document, lines, problems = read_yaml(text, file)
    return _Builder(file, lines, problems).config(document, Path(path).parent)


def load_configs(paths: Sequence[str | Path]) -> tuple[list[Config], list[Problem]]:
    configs, problems = [], list[Problem]()
    for path in dict.fromkeys(paths):
        try:
            configs.append(load_config(path))
        except ConfigError as error:
            problems += error.problems
    return configs, problems


def parse_config(document: Mapping[str, Any]) -> Config:
    """A config given in Python. Its paths start from the working directory."""
    return _Builder(None, {}, []).config(dict(document), Path())


class _Builder:
    def __init__(self, file: str | None, lines: dict[Location, int], problems: list[Problem]):
        self._file, self._lines, self._problems = file, lines, problems

    def config(self, document: Any, base: Path) -> Config:
        if not isinstance(document, dict):
            self._fault((), "A config has the keys `datasets` and `checks`. Is this a data file?")
            raise ConfigError(*self._problems)
        for key in document:
            if key not in _SECTIONS:
                hint = did_you_mean(str(key), _SECTIONS) or " Use datasets, defaults and checks."
                self._fault((key,), f"Unknown key {quoted(str(key))}.{hint}")
        datasets = self._datasets(document.get("datasets"))
        defaults = self._defaults(document.get("defaults"))
        written = document.get("checks")
        if not written or not isinstance(written, list | tuple):
            self._fault(
                ("checks",), "There are no checks. List them under `checks`, each after `-`."
            )
            written = []
        checks: dict[str, Check] = {}
        lines = {}
        for index, keys in enumerate(written):
            at = ("checks", index)
            if check := self._check(self._keys(keys, at), at, defaults, datasets):
                if check.name in checks:
                    self._fault(
                        (*at, "name"), f"Two checks are named {quoted(check.name)}. Rename one."
                    )
                checks[check.name], lines[check.name] = check, self._lines.get(at)
        if self._problems:
            raise ConfigError(*sorted(dict.fromkeys(self._problems), key=lambda p: p.line or 0))
        whole = {name: dataset for name, dataset in datasets.items() if dataset}
        return Config(whole, tuple(checks.values()), self._file, base, lines)

    def _fault(self, at: Location, message: str) -> None:
        while at and at not in self._lines:
            at = at[:-1]
        self._problems.append(Problem(message, self._file, self._lines.get(at)))

    def _mapping(self, value: Any, at: Location) -> dict[str, Any]:
        if value and not isinstance(value, Mapping):
            self._fault(at, f"`{at[0]}` needs keys with values here, written as `key: value`.")
        return {str(key): each for key, each in value.items()} if isinstance(value, Mapping) else {}

    def _keys(self, value: Any, at: Location) -> dict[str, Any]:
        """In Python, None leaves a key unset."""
        return {key: each for key, each in self._mapping(value, at).items() if each is not None}

    def _validated(
        self, model: type[Model], keys: dict[str, Any], at: Location
    ) -> tuple[Model, set[str]]:
        """The model of the keys that are right, and the names of those that are not."""
        keys = {
            k: v.lower() if k in _KEYWORDS and isinstance(v, str) else v for k, v in keys.items()
        }
        try:
            return model.of(keys), set()
        except ValidationError as invalid:
            errors = invalid.errors()
        self._report(errors, model, at)
        wrong = {str(each["loc"][0]) for each in errors}
        right = {key: value for key, value in keys.items() if key not in wrong}
        return model.of((_STAND_INS if model is Check else {}) | right), wrong

    def _report(
        self, errors: list[ErrorDetails], model: type[Check | Dataset], at: Location
    ) -> None:
        # A list whose entries are all wrong is also reported as too short.
        deeper = {error["loc"][:-1] for error in errors}
        for error in errors:
            if error["loc"] not in deeper:
                self._fault((*at, *error["loc"]), explain(error, model))

    def _faults(self, at: Location, faults: Iterable[tuple[str, str]]) -> None:
        for key, message in faults:
            self._fault((*at, key), message)

    def _datasets(self, written: Any) -> dict[str, Dataset | None]:
        """None stands for a dataset with faults."""
        datasets: dict[str, Dataset | None] = {}
        for name, keys in self._mapping(written, ("datasets",)).items():
            at = ("datasets", name)
            dataset, wrong = self._validated(Dataset, self._keys(keys, at), at)
            self._faults(at, () if "layout" in wrong else dataset_faults(dataset))
            datasets[name] = None if wrong else dataset
        return datasets

    def _defaults(self, written: Any) -> dict[str, Any]:
        keys = self._keys(written, ("defaults",))
        if "name" in keys:
            self._fault(("defaults", "name"), "Each check has its own `name`. Remove this one.")
        _, wrong = self._validated(Check, _STAND_INS | keys, ("defaults",))
        stand_ins = {key: value for key, value in (_STAND_INS | _BARS).items() if key in wrong}
        return {key: value for key, value in keys.items() if key not in wrong} | stand_ins

    def _check(
        self,
        keys: dict[str, Any],
        at: Location,
        defaults: dict[str, Any],
        datasets: dict[str, Dataset | None],
    ) -> Check | None:
        keys = _taken_defaults(defaults, keys) | keys
        if len(datasets) == 1:
            keys.setdefault("dataset", next(iter(datasets)))
        check, wrong = self._validated(Check, keys, at)
        if check.dataset not in datasets and "dataset" not in wrong:
            self._fault((*at, "dataset"), _unknown_dataset(check.dataset, datasets))
        if not wrong & _BARS.keys():
            self._faults(at, bar_faults(check, is_known="statistic" not in wrong))
        if "statistic" not in wrong:
            self._faults(at, check_faults(check, datasets.get(check.dataset)))
        return None if "name" in wrong else check


def _taken_defaults(defaults: dict[str, Any], keys: dict[str, Any]) -> dict[str, Any]:
    statistic = STATISTICS.get(str((defaults | keys).get("statistic")).lower())
    foreign = OPTIONS - statistic.options.keys() if statistic else OPTIONS
    if str(keys.get("model")).lower() == "oneway":
        foreign |= {"type"}
    taken = {key: value for key, value in defaults.items() if key not in foreign}
    return defaults_for(statistic, taken) if statistic else taken


def _unknown_dataset(name: str, datasets: Mapping[str, object]) -> str:
    if not datasets:
        return "There is no dataset to check. Name one under `datasets`."
    if not name:
        return f"Say which `dataset` to check: {listed(datasets)}."
    hint = did_you_mean(name, datasets) or f" There are: {listed(datasets)}."
    return f"There is no dataset {quoted(name)}.{hint}"
