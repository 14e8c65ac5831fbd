"""Simulated ratings, and ways to lay them out."""

import numpy as np
import pandas as pd

ITEMS = 60
WORDS = ["spam", "ham", "promo"]
LIKERT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def panel(labels=WORDS, raters=("Ann", "Bob", "Cy"), noise=0.15, items=ITEMS, seed=1):
    """A column per rater, who gives the true label but for a share `noise` of random ones."""
    random = np.random.default_rng(seed)
    truth = random.integers(len(labels), size=items)
    slip = random.random((len(raters), items)) < noise
    codes = np.where(slip, random.integers(len(labels), size=slip.shape), truth)
    return pd.DataFrame(np.array(labels, dtype=object)[codes].T, columns=list(raters))


def grades(raters=("Ann", "Bob", "Cy"), noise=0.5, seed=3):
    """From 1 to 5. Unlike those of `panel`, most misses are near ones."""
    random = np.random.default_rng(seed)
    cells = random.uniform(0.5, 5.5, (ITEMS, 1)) + random.normal(0, noise, (ITEMS, len(raters)))
    return pd.DataFrame(cells.round().clip(1, 5).astype(int), columns=list(raters))


def survey(frame, heading="Clip {}", rater="Name"):
    """A row per rater."""
    return frame.T.rename(columns=lambda at: heading.format(at + 1)).reset_index(names=rater)


def scores(raters=("Ann", "Bob", "Cy"), noise=3, seed=2):
    random = np.random.default_rng(seed)
    cells = random.normal(50, 10, (ITEMS, 1)) + random.normal(0, noise, (ITEMS, len(raters)))
    return pd.DataFrame(cells.round(1), columns=list(raters))


def with_ids(frame, name="id", ids=None):
    ids = [f"d{at:03}" for at in range(len(frame))] if ids is None else list(ids)
    return pd.concat([pd.DataFrame({name: ids}), frame], axis=1)


def long(frame, item="item", rater="rater", rating="rating"):
    return with_ids(frame, item).melt(item, var_name=rater, value_name=rating)


def counts(frame):
    return frame.apply(pd.Series.value_counts, axis=1).fillna(0).astype(int)


def stacked(name, values, make=lambda seed: long(panel(seed=seed))):
    return pd.concat([make(at).assign(**{name: each}) for at, each in enumerate(values)])


FIVE = [1, 2, 3, 4, 5]
THREE = ["Ann", "Bob", "Cy"]
