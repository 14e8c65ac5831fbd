"""What a check holds ratings against."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Gold:
    """Each item's known answer."""

    name: ClassVar[str] = "gold"


@dataclass(frozen=True)
class Consensus:
    """What the item's other ratings come to."""

    name: ClassVar[str] = "consensus"


@dataclass(frozen=True)
class NamedRater:
    name: str


Reference = Gold | Consensus | NamedRater


def parse_reference(name: str) -> Reference:
    keywords: dict[str, Reference] = {each.name: each for each in (Gold(), Consensus())}
    return keywords.get(name, NamedRater(name))
