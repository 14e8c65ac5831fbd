"""The table of guards."""

from collections.abc import Mapping

from reliability_checks.cleaning.groups import Group
from reliability_checks.guards.guard import Context, Doubt, Guard, HeldReason
from reliability_checks.guards.suspect_values import suspect_values

GUARDS: Mapping[HeldReason, Guard] = {"suspect_values": suspect_values}


def doubts_about(group: Group, context: Context) -> list[Doubt]:
    return [doubt for guard in GUARDS.values() for doubt in guard(group, context)]
