"""What a check holds ratings against, and the rival whose result `versus` subtracts."""

from typing import ClassVar

from reliability_checks.errors import listed, quoted
from reliability_checks.frozen import Frozen


class Gold(Frozen):
    """Each item's known answer."""

    name: ClassVar[str] = "gold"


class Consensus(Frozen):
    """What the item's other ratings come to: those of `members`, or else of anyone."""

    members: tuple[str, ...] = ()
    name: ClassVar[str] = "consensus"


class NamedRater(Frozen):
    name: str

    def __str__(self) -> str:
        return quoted(self.name)


class PeerRaters(Frozen):
    """A listed consensus's members, or else the raters who are not candidates."""

    def __str__(self) -> str:
        return "the peers"


class OtherRows(Frozen):
    """The rows that have one of these values in a column."""

    column: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.column} {listed(self.values, 4)}"


Reference = Gold | Consensus | NamedRater
Rival = PeerRaters | NamedRater | OtherRows


def parse_reference(written: str | tuple[str, ...]) -> Reference:
    if isinstance(written, tuple):
        return Consensus(written) if written[1:] else NamedRater(written[0])
    keywords: dict[str, Reference] = {each.name: each for each in (Gold(), Consensus())}
    return keywords.get(written, NamedRater(written))


def parse_rival(written: str | dict[str, tuple[str, ...]]) -> Rival:
    if isinstance(written, dict):
        return OtherRows(*next(iter(written.items())))
    return PeerRaters() if written == "peers" else NamedRater(written)


def rater_names(role: Reference | Rival | None) -> tuple[str, ...]:
    """The raters that a reference or a rival names."""
    if isinstance(role, Consensus):
        return role.members
    return (role.name,) if isinstance(role, NamedRater) else ()
