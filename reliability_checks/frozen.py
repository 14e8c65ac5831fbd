"""The base of every record that does not change once it is made.

These are msgspec structs because defining as many dataclasses takes longer than importing NumPy.
"""

from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

from msgspec import Struct
from msgspec import field as field
from msgspec.structs import asdict as asdict

if TYPE_CHECKING:
    from dataclasses import replace as replace  # The only one whose arguments mypy checks.
else:
    from msgspec.structs import replace as replace


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Frozen(Struct, frozen=True, dict=True, weakref=True):
    """Equal if the fields are. A subclass that holds arrays says `eq=False`."""

    unshown: ClassVar[tuple[str, ...]] = ()
    """The fields that `repr` and the JSON report leave out."""

    def shown(self) -> dict[str, Any]:
        fields = asdict(self)
        for name in self.unshown:
            del fields[name]
        return fields

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.shown().items())
        return f"{type(self).__name__}({fields})"
