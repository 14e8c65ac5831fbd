"""The config's JSON Schema, for editors."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from reliability_checks.config.models import Check, Dataset
from reliability_checks.stats.catalog import STATISTICS


class _ForYaml(GenerateJsonSchema):
    """A key that is not wanted is left out, never set to null."""

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def config_schema() -> dict[str, Any]:
    _, schema = models_json_schema(
        [(Dataset, "validation"), (Check, "validation")], schema_generator=_ForYaml
    )
    definitions = schema["$defs"]
    for definition in definitions.values():
        for key in definition["properties"].values():
            if key.get("default") in (None, [], {}, ""):
                key.pop("default", None)
    questions = definitions["Dataset"]["properties"]["questions"]
    keyed = {"anyOf": [questions.pop("additionalProperties"), {"type": "null"}]}
    questions |= {"type": ["object", "array"], "additionalProperties": keyed}
    keys = definitions["Check"]["properties"]
    keys["statistic"]["enumDescriptions"] = [each.summary for each in STATISTICS.values()]
    for statistic in STATISTICS.values():
        for option, default in statistic.options.items():
            keys[option] |= {"default": default} if default else {}
    # Any other key may come from `defaults`.
    definitions["Check"]["required"] = ["name"]
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "title": "reliability-checks config",
        "type": "object",
        "additionalProperties": False,
        "required": ["datasets", "checks"],
        "properties": {
            "datasets": {
                "description": "The ratings to check, each under a name.",
                "type": "object",
                "additionalProperties": {"anyOf": [{"$ref": "#/$defs/Dataset"}, {"type": "null"}]},
            },
            "defaults": {
                "description": "Keys for every check that takes them.",
                "type": "object",
                "additionalProperties": False,
                "properties": {
                    key: {"$ref": f"#/$defs/Check/properties/{key}"}
                    for key in keys
                    if key != "name"
                },
            },
            "checks": {
                "description": "The checks, in the order in which they are reported.",
                "type": "array",
                "minItems": 1,
                "items": {"$ref": "#/$defs/Check"},
            },
        },
        "$defs": definitions,
    }


def schema_text() -> str:
    return json.dumps(config_schema(), indent=2) + "\n"
