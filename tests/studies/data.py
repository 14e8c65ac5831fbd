"""A small published study, and simulated ones."""

import numpy as np
import pandas as pd

# Bland and Altman (1986), Lancet 327, 307-310: the peak flow of 17 subjects, twice on each meter.
PEAK_FLOW = {
    "wright1": "494 395 516 434 476 557 413 442 650 433 417 656 267 478 178 423 427",
    "wright2": "490 397 512 401 470 611 415 431 638 429 420 633 275 492 165 372 421",
    "mini1": "512 430 520 428 500 600 364 380 658 445 432 626 260 477 259 350 451",
    "mini2": "525 415 508 444 500 625 460 390 642 432 420 605 227 467 268 370 443",
}
TRIALS = {"replicate": "trial"}


def peak_flow():
    rows = [
        (item, name[:-1], int(name[-1]), int(value))
        for name, values in PEAK_FLOW.items()
        for item, value in enumerate(values.split(), 1)
    ]
    return pd.DataFrame(rows, columns=["item", "rater", "trial", "rating"])


def study(items=30, raters=3, trials=2, *, kept=1.0, noise=0.3, seed=0):
    rng = np.random.default_rng(seed)
    item, rater, trial = np.indices((items, raters, trials)).reshape(3, -1)
    rating = rng.normal(10, 1, items)[item] + rng.normal(0, 0.4, raters)[rater]
    rating += rng.normal(0, 0.4, (items, raters))[item, rater] + rng.normal(0, noise, len(item))
    names = np.array(list("abcdefgh"))[rater]
    frame = pd.DataFrame({"item": item, "rater": names, "trial": trial + 1, "rating": rating})
    return frame[rng.random(len(item)) < kept]


def labelled(frame):
    return frame.assign(rating=np.where(frame.rating > frame.rating.median(), "high", "low"))


def text(frame):
    return frame.to_csv(index=False)
