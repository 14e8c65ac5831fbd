"""The reasons for which a pass may be held. A dataset's `allow` names them."""

from typing import Literal

HeldReason = Literal[
    "unanswered",
    "suspect_values",
    "copied",
    "arbitrated",
    "redone",
    "unmatched_ids",
    "not_ordered",
    "coded_factor",
    "uneven_sides",
    "vanished",
]
