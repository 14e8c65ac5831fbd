"""A rubric's raters by questions, and its terminal report."""

from random import Random

import pandas as pd
import pytest

import reliability_checks as rc
from tests.reports.page import Page, parsed

QUESTIONS = [f"q{n}" for n in range(12)]
WORKERS = {"name": "workers", "statistic": "accuracy", "per": "rater", "min": 0.8}
AGREEMENT = {"name": "agreement", "statistic": "fleiss_kappa", "min": 0.8}


def rubric(*checks, blank=0):
    """`bad` guesses on eight questions, and `w1` leaves `blank` items unanswered on the last."""
    rng, rows = Random(1), []
    for item in range(120):
        truths = [rng.choice("ab") for _ in QUESTIONS]
        for rater in ("w1", "w2", "w3", "bad"):
            care = [0.98 * (rater != "bad" or at >= 8) for at in range(12)]
            given = [
                t if rng.random() < c else rng.choice("ab")
                for t, c in zip(truths, care, strict=True)
            ]
            given[-1] = None if rater == "w1" and item < blank else given[-1]
            rows.append([item, rater, *given, *(each if item % 2 else None for each in truths)])
    frame = pd.DataFrame(rows, columns=["item", "rater", *QUESTIONS, *(f"g{q}" for q in QUESTIONS)])
    dataset = {"questions": {each: {"gold": f"g{each}"} for each in QUESTIONS}}
    return rc.run({"datasets": {"d": dataset}, "checks": [*checks]}, {"d": frame})


@pytest.fixture(scope="module")
def contract():
    return rubric(WORKERS, AGREEMENT, {"name": "accuracy", "statistic": "accuracy", "min": 0.95})


@pytest.mark.parametrize("format", ["text", "md"])
def test_a_bad_rater_gets_one_sentence(contract, format):
    assert rc.render(contract, format).count("'bad' fails 8 of 12 questions") == 1


def test_the_terminal_keeps_to_a_screen_and_names_every_failing_question(contract):
    text = rc.render(contract, reveal_gold=True)
    assert len(text.splitlines()) <= 40
    assert "rater=bad" not in text
    assert "`per: rater`" not in text
    assert all(each in text.partition("accuracy, by")[2] for each in QUESTIONS[:8])


def test_the_page_has_one_grid_with_the_worst_rater_first(contract):
    page = Page(rc.render(contract, "html"))
    assert page.html.count('class="scorecard"') == 1
    grid = page.text.partition("Scorecard Rater")[2].partition("Each rater's")[0]
    assert grid.startswith(f" {' '.join(QUESTIONS)} bad fails 8 of 12 questions")
    assert grid.count("✗") == 8


def test_without_known_answers_the_diagnoses_fill_it():
    assert "'bad' stands out on 8 of 12 questions" in rc.render(rubric(AGREEMENT))


def test_a_held_pass_is_told_from_a_low_result():
    text = " ".join(rc.render(rubric(WORKERS, blank=60)).split())
    assert "'w1' has not shown a pass on 1 of 12 questions: 'q11'." in text
    assert "The pass is held." in text


def test_the_record_counts_every_questions_ratings(contract):
    assert "accuracy 480 5,760 2,880" in Page(rc.render(contract, "html")).text


def test_an_item_disputed_on_several_questions_says_which_ratings_are_whose(contract):
    row = next(row for row in parsed(rc.render(contract, "csv")) if row["check"] == "agreement")
    assert row["ratings"].startswith("(q")


def test_one_check_of_a_rubric_shows_every_question():
    text = rc.render(rubric(AGREEMENT | {"min": 0.2}))
    assert all(f" {each} " in text for each in QUESTIONS)
    assert "stands out" not in text
