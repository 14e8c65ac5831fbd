"""Light's kappa: the mean of Cohen's kappa over pairs of raters."""

import numpy as np

from reliability_checks.codes import Floats, Ints, Mask, compact, stable_order
from reliability_checks.errors import DataError, UndefinedStatistic, quoted
from reliability_checks.findings import Finding
from reliability_checks.grouped import Cells, count_pairs, row_pairs, spans, tally
from reliability_checks.kinds.distances import Distance
from reliability_checks.kinds.metrics import distance_for
from reliability_checks.ratings import Ratings
from reliability_checks.stats.agreement.chance import own_chance, pooled_chance
from reliability_checks.stats.agreement.coefficient import (
    Coefficient,
    rare_label_advice,
    standard_error,
)
from reliability_checks.stats.agreement.cross_table import cross_table
from reliability_checks.stats.agreement.disagreement import (
    Disagreement,
    effective_items,
    require_distinct_labels,
)
from reliability_checks.stats.agreement.patterns import RatedOnce, condensed
from reliability_checks.stats.catalog import IntervalMethod, Weights, weights_metric
from reliability_checks.stats.estimate import Counts, Estimate
from reliability_checks.stats.influence import Influence

MAX_COMPARISONS = 25_000_000
_NO_DISAGREEMENT = 1e-15
_MAX_HIDDEN_DROP = 0.05
_ALTERNATIVES = "Use `krippendorff_alpha` or `fleiss_kappa`, which take any overlap."


def light_kappa(
    ratings: Ratings,
    *,
    confidence: float = 0.95,
    interval: IntervalMethod = "calibrated",
    weights: Weights = "none",
    rated_once: RatedOnce = "drop",
) -> Estimate:
    """Average Cohen's kappa over pairs of raters, each on the items both rated (Light 1971).

    A pair is left out when its kappa is undefined, or when it shares too few items to deserve an
    equal vote. The result is undefined when such thin pairs hold much of the evidence.
    """
    used, _ = condensed(ratings, interval, keep_raters=True, rated_once=rated_once)
    distance = distance_for(used, weights_metric(weights))
    require_distinct_labels(used, distance)
    pairs = _RaterPairs(used, distance)
    defined = pairs.chance(used.frequency)[0] > _NO_DISAGREEMENT
    kept = defined & ~pairs.thin
    pairs.require_evidence(kept)
    fit = pairs.fit(used.frequency)
    return Coefficient(
        label="Light's kappa" if weights == "none" else "Weighted Light",
        fit=fit,
        counts=pairs.counts(kept),
        refit=pairs.fit,
        work=2 * len(pairs.item),
        se=standard_error(fit),
    ).estimate(
        confidence,
        interval,
        matrices=cross_table(used, distance, own_chance),
        findings=pairs.left_out(pairs.thin, "thin_rater_pairs", fewest_items=int(pairs.enough))
        + pairs.left_out(~defined & ~pairs.thin, "constant_rater_pairs"),
        advice=rare_label_advice(used, fit),
    )


def influence(
    ratings: Ratings, *, weights: Weights = "none", rated_once: RatedOnce = "drop"
) -> Influence:
    used = ratings if rated_once == "keep" else ratings.shared()
    pairs = _RaterPairs(used, distance_for(used, weights_metric(weights)))
    return pairs.fit(used.frequency).influence_of(used)


class _RaterPairs:
    """Every comparison of two ratings of an item, tallied by the pair of raters who made it."""

    def __init__(self, ratings: Ratings, distance: Distance) -> None:
        if ratings.rater is None:
            raise TypeError("Light's kappa needs named raters")
        self.ratings, self.distance, rater = ratings, distance, ratings.rater
        _refuse_too_many(count_pairs(ratings.sizes))
        one, other = map(
            np.concatenate, zip(*row_pairs(ratings.starts, ratings.sizes), strict=True)
        )
        swap = rater[one] > rater[other]
        one[swap], other[swap] = other[swap], one[swap]
        self.rows = one.astype(np.int32), other.astype(np.int32)
        self.item = ratings.item[one]
        self.apart = distance.between(ratings.value[one], ratings.value[other])
        self.pair, codes = compact(
            rater[one].astype(np.int64) * ratings.n_raters + rater[other], ratings.n_raters**2
        )
        self.members = np.divmod(codes, ratings.n_raters)
        self.overlap = tally(self.pair, ratings.frequency[self.item], len(codes))
        items = float(ratings.frequency @ (ratings.sizes >= 2))
        self.enough = np.ceil(max(2, min(5, items / 2), min(20, float(self.overlap.max()) / 4)))
        self.thin = self.overlap < self.enough
        self.typical = pooled_chance(ratings, distance)(ratings.frequency).typical
        self._tally_margins(rater)

    def _tally_margins(self, rater: Ints) -> None:
        """A rater's margin in a pair: their common items, and any that the rater rated alone."""
        ratings, pairs = self.ratings, len(self.overlap)
        alone = ratings.starts[ratings.sizes == 1]
        alone = alone[stable_order(rater[alone])]
        number = np.bincount(rater[alone], minlength=ratings.n_raters)
        _refuse_too_many(len(self.item) + sum(int(number[side].sum()) for side in self.members))
        rows, groups = [], []
        for common, member in zip(self.rows, self.members, strict=True):
            rows += [common, alone[spans((np.cumsum(number) - number)[member], number[member])]]
            groups += [self.pair, np.arange(pairs).repeat(number[member])]
        row, cut = np.concatenate(rows), len(rows[0]) + len(rows[1])
        self.cells, cell = Cells.of(
            np.concatenate(groups), ratings.value[row], pairs, self.distance.size
        )
        item = ratings.item[row]
        self.sides = (cell[:cut], item[:cut]), (cell[cut:], item[cut:])

    def chance(self, frequency: Floats) -> tuple[Floats, list[Floats], Floats]:
        """For each pair: chance disagreement, each cell's influence on it, and `Chance.reach`."""
        cells = self.cells
        counts = [tally(cell, frequency[item], len(cells.label)) for cell, item in self.sides]
        totals = [np.maximum(cells.total(count), 1) for count in counts]
        to_second, to_first = (
            self.distance.grouped(cells, counts[side] / totals[side]) for side in (1, 0)
        )
        expected = np.add.reduceat(counts[0] / totals[0] * to_second, cells.starts)
        level = expected.repeat(cells.sizes)
        effects = [(to_second - level) / totals[0], (to_first - level) / totals[1]]
        return (
            expected,
            effects,
            np.maximum.reduceat(to_first + to_second - 2 * level, cells.starts),
        )

    def fit(self, frequency: Floats) -> Disagreement:
        expected, effects, reach = self.chance(frequency)
        weight = frequency[self.item]
        overlap = tally(self.pair, weight, len(expected))
        kept = ~self.thin & (expected > _NO_DISAGREEMENT) & (overlap > 0)
        if not kept.any():
            raise UndefinedStatistic("No pair of raters has a kappa.")
        overlap[~kept] = expected[~kept] = 1
        observed = tally(self.pair, weight * self.apart, len(expected)) / overlap
        ratio = observed / expected
        vote = kept * (frequency.sum() / kept.sum()) / expected
        items = len(frequency)
        load = tally(self.item, (vote / overlap)[self.pair] * self.apart, items)
        influence = load - tally(self.item, (vote / overlap * observed)[self.pair], items)
        for (cell, item), effect in zip(self.sides, effects, strict=True):
            influence -= tally(
                item, (effect * (vote * ratio).repeat(self.cells.sizes))[cell], items
            )
        return Disagreement(
            float(ratio[kept].mean()),
            float(observed[kept].mean()),
            float(expected[kept].mean()),
            frequency,
            float(frequency.sum()),
            load,
            influence,
            effective_items(frequency, tally(self.item, (kept / overlap)[self.pair], items)),
            float((reach / expected)[kept].mean()),
            self.typical / float(expected[kept].mean()),
        )

    def require_evidence(self, kept: Mask) -> None:
        """Refuse to leave out pairs that hold most of the data, or that disagree much more."""
        thin_share = self.overlap[self.thin].sum() / self.overlap.sum()
        if thin_share > 0.5:
            raise UndefinedStatistic(
                f"Most pairs of raters have fewer than {self.enough:g} items in common, too few "
                f"for a kappa of their own. {_ALTERNATIVES}"
            )
        if not kept.any():
            raise UndefinedStatistic(
                f"No pair of raters has enough common items that differ. {_ALTERNATIVES}"
            )
        if not thin_share:
            return
        frequency = self.ratings.frequency
        apart = tally(self.pair, frequency[self.item] * self.apart, len(kept))
        counted_too = kept | self.thin
        rise = (
            apart[counted_too].sum() / self.overlap[counted_too].sum()
            - apart[kept].sum() / self.overlap[kept].sum()
        )
        if rise > _MAX_HIDDEN_DROP * self.chance(frequency)[0][kept].mean():
            first, second = map(quoted, self._names(int((apart * self.thin).argmax())))
            raise UndefinedStatistic(
                f"Raters such as {first} and {second} disagree more "
                "than the rest, on too few common items for a kappa of their own, so a mean "
                f"without them would flatter the data. {_ALTERNATIVES}"
            )

    def counts(self, kept: Mask) -> Counts:
        """The items, raters and ratings of the kept pairs."""
        ratings = self.ratings
        rows = np.zeros(len(ratings.item), dtype=np.bool_)
        for side in self.rows:
            rows[side[kept[self.pair]]] = True
        return Counts.of(ratings if rows.all() else ratings.select(rows))

    def left_out(self, pairs: Mask, code: str, **data: int) -> tuple[Finding, ...]:
        if not pairs.any():
            return ()
        example = self._names(int(pairs.argmax()))
        return (Finding.of(code, pairs=int(pairs.sum()), example=example, **data),)

    def _names(self, pair: int) -> list[str]:
        return [self.ratings.rater_names[side[pair]] for side in self.members]


def _refuse_too_many(comparisons: int) -> None:
    if comparisons > MAX_COMPARISONS:
        raise DataError(
            f"Light's kappa would have to compare {comparisons:,} pairs of ratings, and the limit "
            f"is {MAX_COMPARISONS:,}. Use `conger_kappa`, which is close to it and has no limit."
        )
