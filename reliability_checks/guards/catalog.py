"""The table of guards."""

from collections.abc import Mapping

from reliability_checks.cleaning.groups import Group
from reliability_checks.config.reasons import HeldReason
from reliability_checks.guards.coded_factor import coded_factor
from reliability_checks.guards.copied import copied
from reliability_checks.guards.guard import Context, Doubt, Guard
from reliability_checks.guards.not_ordered import not_ordered
from reliability_checks.guards.second_chances import arbitrated, redone
from reliability_checks.guards.suspect_values import suspect_values
from reliability_checks.guards.unanswered import unanswered
from reliability_checks.guards.unmatched_ids import unmatched_ids

GUARDS: Mapping[HeldReason, Guard] = {
    "suspect_values": suspect_values,
    "copied": copied,
    "arbitrated": arbitrated,
    "redone": redone,
    "unmatched_ids": unmatched_ids,
    "not_ordered": not_ordered,
    "coded_factor": coded_factor,
    "unanswered": unanswered,
}
"""The first doubt that a pass does not survive is the one that holds it."""


def doubts_about(group: Group, context: Context) -> list[Doubt]:
    guards = (guard for reason, guard in GUARDS.items() if reason not in context.dataset.allow)
    return [d for guard in guards for d in guard(group, context)] if group.ratings.n_items else []
