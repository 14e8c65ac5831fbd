"""Pydantic's errors in a config writer's words."""

import re
from typing import TYPE_CHECKING

from reliability_checks.config.models import Check, Dataset, Question, Sql
from reliability_checks.config.yaml_text import COMPARISON_HINT
from reliability_checks.errors import did_you_mean, quoted

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

_SHARES = ("min", "warn_below", "confidence", "judges_target", "max_drop", "min_overlap")
_SHAPES = {
    "dict_type": "It should be keys with values, such as {key: value}.",
    "string_type": "It should be a single value.",
    "string_too_short": "It should not be empty.",
    "too_short": "It should not be empty.",
    "bool_parsing": "It should be true or false.",
    "float_parsing": "It should be a number, such as 0.8.",
    "int_parsing": "It should be a whole number.",
}


def explain(error: "ErrorDetails", model: type[Check | Dataset]) -> str:
    if error["loc"][0] == "questions" and error["loc"][2:3] not in ((), ("[key]",)):
        if error["type"] == "extra_forbidden":
            keys = ", ".join(f"`{key}`" for key in Question.__struct_fields__)
            return f"A question has no key {quoted(str(error['loc'][2]))}. It takes {keys}."
        error = error.copy()
        error["loc"] = error["loc"][2:]
    key, found = str(error["loc"][0]), error["input"]
    if error["type"] == "extra_forbidden":
        return _unknown_key(str(error["loc"][-1]), Sql if len(error["loc"]) > 1 else model)
    if key == "range":
        return "`range` is the lowest and highest score, such as [1, 5]."
    if error["type"] == "missing":
        return f"`{error['loc'][-1]}` is missing. Add it."
    # A database URL may hold a password.
    is_shown = isinstance(found, str | int | float) and key != "sql"
    start = f"`{key}` cannot be {quoted(str(found))}." if is_shown else f"`{key}` is not right."
    return f"{start} {_remedy(error, key, str(found) if is_shown else '')}"


def _unknown_key(key: str, model: type[Check | Dataset | Sql]) -> str:
    other, home = (Dataset, "dataset") if model is Check else (Check, "check")
    if model is Sql:
        return "`sql` takes `url` and `query` and nothing else."
    if key in other.__struct_fields__:
        return f"`{key}` is a key of a {home}. Move it there."
    hint = did_you_mean(key, model.__struct_fields__) or did_you_mean(key, other.__struct_fields__)
    return f"Unknown key {quoted(key)}.{hint or ' `reliability-checks schema` lists the keys.'}"


def _remedy(error: "ErrorDetails", key: str, found: str) -> str:
    if key == "max":
        return "Give a plain number in the units of the scores, such as 2.5."
    if key in _SHARES:
        if not found or re.match(r"[<>=\u2265]", found):
            return COMPARISON_HINT
        if number := re.fullmatch(r"(\d+(?:\.\d+)?) ?%?", found):
            if 1 < float(number[1]) <= 100:
                return f"It is not a percentage: write {float(number[1]) / 100:g}."
        elif re.fullmatch(r"0?,\d+", found):
            return f"Write it with a point: {found.replace(',', '.')}."
    if error["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", error["ctx"]["expected"])
        starting = [choice for choice in choices if found and found.lower() in choice]
        if len(starting) > 1:
            return f"Use one of: {', '.join(starting)}."
        hint = did_you_mean(found, starting) or did_you_mean(found, choices)
        return hint.strip() or f"Use one of: {', '.join(choices)}."
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    return _SHAPES.get(error["type"], error["msg"].replace("Input", "It", 1) + ".")
