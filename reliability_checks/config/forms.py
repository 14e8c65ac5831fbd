"""From the annotations of a record to the validator of its keys.

This uses Pydantic's validator without its models, whose import would be a quarter of a small run.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, Literal, Self, get_args, get_origin

import msgspec
from pydantic_core import CoreSchema, SchemaValidator, core_schema

from reliability_checks.frozen import Frozen


class Form(Frozen, eq=False):
    """In `Annotated`, how a value is written. A string there is the description of the key."""

    schema: CoreSchema

    def after(self, prepare: Callable[[Any], Any]) -> "Form":
        """`prepare` is given what was written, and this form judges what it returns."""
        return Form(core_schema.no_info_before_validator_function(prepare, self.schema))

    def then(self, finish: Callable[[Any], Any]) -> "Form":
        return Form(core_schema.no_info_after_validator_function(finish, self.schema))

    def inside(self, wrap: Callable[[Any, Any], Any]) -> "Form":
        """`wrap` is given what was written, and this form's validator to call or not."""
        return Form(core_schema.no_info_wrap_validator_function(wrap, self.schema))

    def shown_as(self, json_schema: Mapping[str, Any]) -> "Form":
        """For editors, which judge what is written and not what it becomes."""
        schema: Any = {**self.schema, "metadata": {"shown_as": json_schema}}
        return Form(schema)


class Keys(Frozen, kw_only=True):
    @classmethod
    def of(cls, written: Mapping[str, Any]) -> Self:
        """Raises Pydantic's `ValidationError`, with every fault."""
        keys: Self = _validator(cls).validate_python(written)
        return keys


@cache
def _validator(keys: type[Keys]) -> SchemaValidator:
    return SchemaValidator(form_of(keys).schema)


def form_of(annotation: Any) -> Form:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        own = [each for each in arguments if isinstance(each, Form)]
        return own[-1] if own else form_of(arguments[0])
    if origin is Literal:
        return Form(core_schema.literal_schema([*arguments]))
    if origin is dict:
        return Form(core_schema.dict_schema(*(form_of(each).schema for each in arguments)))
    if type(None) in arguments:
        return Form(core_schema.nullable_schema(form_of(arguments[0]).schema))
    if annotation in (bool, str):
        return Form(core_schema.bool_schema() if annotation is bool else core_schema.str_schema())
    keys = {
        each.name: core_schema.typed_dict_field(form_of(each.type).schema, required=each.required)
        for each in msgspec.structs.fields(annotation)
    }
    name = {"name": annotation.__name__}
    schema = core_schema.typed_dict_schema(keys, extra_behavior="forbid", metadata=name)
    return Form(schema).then(lambda given: annotation(**given))
