"""Writes the recipes' data. All of it is simulated: no person or model gave these ratings.

Run `python examples/simulate.py [FOLDER]`; the same files come out every time.
"""

import csv
import sys
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from random import Random
from statistics import NormalDist

Row = Sequence[object]
SENTIMENTS = ("negative", "neutral", "positive")
LANGUAGES = ("de", "en", "es", "fr", "it", "ja", "ko", "pt")
INTENTS = ("billing", "delivery", "returns", "account")
RUBRIC = {
    "safety": ("safe", "safe", "safe", "unsafe"),
    **dict.fromkeys(("relevant", "factual", "complete", "concise", "polite"), ("y", "n")),
    **dict.fromkeys(("fluent", "sourced", "private", "unbiased", "on_topic"), ("y", "n")),
    "quality": ("1", "2", "3"),
}
AUDIT_SIZE, AUDIT_SEED = 230, 7


def normal(rng: Random, mean: float, sd: float) -> float:
    # Of Random's methods, only random() is promised to stay the same between Python versions.
    return NormalDist(mean, sd).inv_cdf(rng.random())


def pick(rng: Random, labels: Sequence[str]) -> str:
    return labels[int(rng.random() * len(labels))]


def answer(rng: Random, truth: str, labels: Sequence[str], care: float) -> str:
    """The truth with probability `care`, and otherwise a guess."""
    return truth if rng.random() < care else pick(rng, labels)


def sentiments(seed: int, first: int, items: int, care: Sequence[float]) -> Iterator[Row]:
    rng = Random(seed)
    yield "item", "rater", "rating"
    for item in range(first, first + items):
        truth = pick(rng, SENTIMENTS)
        for rater, own in enumerate(care, 1):
            yield f"review-{item}", f"rater{rater}", answer(rng, truth, SENTIMENTS, own)


def night(number: int) -> Iterator[Row]:
    """Fifty reviews in each language. From the fourth night, the Japanese get ever less care."""
    rng = Random(100 + number)
    yield "item", "language", "rater1", "rater2", "rater3"
    for item, language in enumerate(LANGUAGES * 50, 400 * number):
        care = 0.94 - 0.08 * max(number - 3, 0) * (language == "ja")
        truth = pick(rng, SENTIMENTS)
        yield item, language, *(answer(rng, truth, SENTIMENTS, care) for _ in range(3))


def delivery() -> Iterator[Row]:
    """Three of five workers label each ticket. Half of the tickets have a known answer."""
    rng, care = Random(5), (0.97, 0.96, 0.97, 0.45, 0.95)
    yield "ticket", "worker", "intent", "known_intent"
    for ticket in range(160):
        truth = pick(rng, INTENTS)
        for worker in sorted((ticket + turn) % len(care) for turn in range(3)):
            label = answer(rng, truth, INTENTS, care[worker])
            yield f"t{ticket + 1}", f"w{worker + 1}", label, "" if ticket % 2 else truth


def contract() -> dict[str, Iterable[Row]]:
    """Five workers rate 1,000 replies, every tenth twice. One often guesses on eight questions."""
    rng, replies = Random(9), [f"r{number}" for number in range(1, 1001)]
    truths = {each: [pick(rng, labels) for labels in RUBRIC.values()] for each in replies}
    careless = [*RUBRIC][1:9]
    rows: list[Row] = [("reply", "worker", *RUBRIC)]
    for at, reply in enumerate(replies):
        workers = sorted(("w1", "w2", "w3", "w4", "w5"), key=lambda _: rng.random())
        for worker in workers[: 1 if at % 10 else 2]:
            given = (
                answer(rng, truth, labels, 0.55 if worker == "w4" and name in careless else 0.98)
                for truth, (name, labels) in zip(truths[reply], RUBRIC.items(), strict=True)
            )
            rows.append((reply, worker, *given))
    # The draw that `reliability-checks sample` makes, answered by a flawless auditor.
    drawn = sorted(replies, key=lambda each: sha256(f"{AUDIT_SEED}:{each}".encode()).digest())
    known = [(each, *truths[each]) for each in drawn[:AUDIT_SIZE]]
    languages = [(each, pick(rng, ("de", "en"))) for each in replies]
    return {
        "vendor/order.csv": [("reply", "language"), *languages],
        "vendor/delivery.csv": rows,
        "vendor/gold.csv": [("reply", *(f"gold_{name}" for name in RUBRIC)), *known],
    }


def judged_answers() -> Iterator[Row]:
    """Three humans and two judges score from 1 to 5. The second judge is generous and noisy."""
    rng = Random(6)
    habits = [(0, 0.5), (0, 0.5), (0, 0.5), (0, 0.5), (0.9, 0.9)]
    yield "answer", "human1", "human2", "human3", "judge_a", "judge_b"
    for item in range(150):
        quality = normal(rng, 3, 1.2)
        scores = (round(normal(rng, quality + offset, noise)) for offset, noise in habits)
        yield f"a{item + 1}", *(min(max(score, 1), 5) for score in scores)


def retest() -> Iterator[Row]:
    """A questionnaire from 0 to 100, answered twice."""
    rng = Random(7)
    yield "patient", "day0", "day14"
    for patient in range(60):
        level = normal(rng, 52, 14)
        yield f"p{patient + 1}", *(round(normal(rng, level, 4.5)) for _ in range(2))


def knee_flexion() -> Iterator[Row]:
    """Three physiotherapists each measure 50 knees twice, in degrees."""
    rng = Random(11)
    yield "patient", "physio", "trial", "flexion"
    for patient in range(50):
        level = normal(rng, 112, 14)
        for physio, offset in (("A", 0), ("B", 1.5), ("C", -1)):
            own = normal(rng, level + offset, 2.5)
            for trial in (1, 2):
                yield f"p{patient + 1}", physio, trial, round(normal(rng, own, 2.5))


def biomarker() -> Iterator[Row]:
    """Up to three visits of each subject. The level rises with age."""
    rng = Random(8)
    yield "subject", "visit", "age", "log_level"
    for subject in range(70):
        age = 35 + int(rng.random() * 40)
        level = normal(rng, 1 + 0.02 * age, 0.5)
        for visit in (1, 2, 3):
            if visit == 1 or rng.random() < 0.85:
                yield f"s{subject + 1}", visit, age, f"{normal(rng, level, 0.25):.3f}"


def entities() -> Iterator[Row]:
    """Three raters mark names. One leaves out titles, and all may take a firm for a place."""
    rng = Random(10)
    names = {
        "PER": ("Dr Ash", "Dr Birch", "Judge Elm", "Captain Fir", "Hazel", "Rowan"),
        "ORG": ("Northgate Bank", "Lakeside Mills", "Eastport Freight", "Hill Street Clinic"),
        "LOC": ("Northgate", "Eastport", "Lake Alder", "Westfield"),
    }
    patterns = (
        ("PER", " left ", "ORG", " after ten years and moved to ", "LOC", "."),
        ("ORG", " will open an office in ", "LOC", ", said ", "PER", " on Monday."),
        ("PER", " met ", "PER", " to discuss the sale of ", "ORG", "."),
    )
    yield "item", "rater", "start", "end", "label", "item_text"
    for item in range(1, 81):
        text, truths = "", []
        for part in patterns[int(rng.random() * len(patterns))]:
            words = pick(rng, names[part]) if part in names else part
            truths += [(len(text), words, part)] if part in names else []
            text += words
        for rater in ("rater1", "rater2", "rater3"):
            rows = []
            for start, words, label in truths:
                title = words.find(" ") + 1 if (rater, label) == ("rater3", "PER") else 0
                given = "LOC" if label == "ORG" and rng.random() < 0.1 else label
                rows += [(start + title, start + len(words), given)] if rng.random() < 0.97 else []
            for at, row in enumerate(rows or [("", "", "")]):
                yield f"s{item}", rater, *row, text if (rater, at) == ("rater1", 0) else ""


def boxes() -> Iterator[Row]:
    """Three raters draw boxes on street scenes. One overlooks most of the people."""
    rng, sizes = Random(11), {"car": (150, 80), "bus": (230, 130), "person": (35, 90)}
    yield "item", "rater", "x", "y", "width", "height", "label", "frame_width", "frame_height"
    for item in range(1, 61):
        labels = [pick(rng, [*sizes]) for _ in range(3 + int(rng.random() * 4))]
        truths = [(20 + rng.random() * 520, 20 + rng.random() * 270, each) for each in labels]
        for rater in ("rater1", "rater2", "rater3"):
            rows: list[Row] = []
            for x, y, label in truths:
                box = zip((x, y, *sizes[label]), sizes[label] * 2, strict=True)
                edges = [round(normal(rng, edge, side / 14)) for edge, side in box]
                is_seen = rng.random() < (0.3 if (rater, label) == ("rater2", "person") else 0.97)
                rows += [(*edges, answer(rng, label, [*sizes], 0.96))] if is_seen else []
            yield from ((f"{item}.jpg", rater, *row, 800, 450) for row in rows or [[""] * 5])


def main(folder: Path) -> None:
    tables: dict[str, Iterable[Row]] = {
        "pre_commit/labels/batch-1.csv": sentiments(1, 1, 50, (0.93, 0.93, 0.93)),
        "pre_commit/incoming/batch-2.csv": sentiments(2, 51, 50, (0.93, 0.1, 0.93)),
        "nightly/labels.csv": night(1),
        **{f"nightly/nights/{number}.csv": night(number) for number in range(2, 7)},
        "nightly/labels-later.csv": night(7),
        "data/vendor_delivery.csv": delivery(),
        "data/judged_answers.csv": judged_answers(),
        "data/retest.csv": retest(),
        "data/biomarker.csv": biomarker(),
        "clinical/knee.csv": knee_flexion(),
        "regions/entities.csv": entities(),
        "regions/boxes.csv": boxes(),
        **contract(),
    }
    for name, rows in tables.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
