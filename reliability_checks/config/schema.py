"""The config's JSON Schema, for editors."""

import json
from typing import Any, get_args

import msgspec
from pydantic.json_schema import GenerateJsonSchema

from reliability_checks.config.forms import Keys, form_of
from reliability_checks.config.models import Check, Dataset, Question, Sql
from reliability_checks.stats.catalog import STATISTICS


class _AsWritten(GenerateJsonSchema):
    def generate_inner(self, schema: Any) -> dict[str, Any]:
        if schema["type"] == "typed-dict":
            return {"$ref": f"#/$defs/{schema['metadata']['name']}"}
        if schema["type"] == "nullable":  # A key that is not wanted is left out, never null.
            return self.generate_inner(schema["schema"])
        own = schema.get("metadata", {}).get("shown_as")
        return dict(own) if own else super().generate_inner(schema)


def _definition(model: type[Keys]) -> dict[str, Any]:
    keys = msgspec.structs.fields(model)
    properties = {}
    for key in keys:
        schema = _AsWritten().generate_inner(form_of(key.type).schema)
        has_default = key.default not in (msgspec.NODEFAULT, None, (), "")
        default = {"default": key.default} if has_default else {}
        properties[key.name] = {"description": get_args(key.type)[-1], **schema, **default}
    return {
        "title": model.__name__,
        "description": model.__doc__,
        "type": "object",
        "additionalProperties": False,
        "required": [key.name for key in keys if key.required],
        "properties": properties,
    }


def config_schema() -> dict[str, Any]:
    definitions = {model.__name__: _definition(model) for model in (Check, Dataset, Question, Sql)}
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
