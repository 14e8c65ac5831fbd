"""However texts are numbered, the codes are those of a plain dictionary."""

import random

import pytest

from reliability_checks.arrays import from_strings
from reliability_checks.sources.distinct import distinct_texts

SIZE = 320_000


def shuffled(texts):
    return random.Random(0).sample(texts, len(texts))


ORDERS = {
    "words_ascending": lambda: [f"i{n // 3:07}" for n in range(SIZE)],
    "numbers_ascending": lambda: [str(n) for n in range(SIZE)],
    "ascending_then_again": lambda: [str(n % (SIZE - 5)) for n in range(SIZE)],
    "each_order_in_turn": lambda: [*map(str, range(SIZE)), "9", "90", "91"],
    "shuffled": lambda: shuffled([f"{n // 2:x}.png" for n in range(SIZE)] + ["", "é", "7"] * 9),
    "few": lambda: [str(n % 7) for n in range(SIZE)],
}


@pytest.mark.parametrize("order", ORDERS)
def test_codes_count_up_in_order_of_first_appearance(order):
    texts, expected = ORDERS[order](), {}
    whole = from_strings(texts)
    codes, values = distinct_texts([whole[at : at + 70_001] for at in range(0, len(texts), 70_001)])
    assert codes.tolist() == [expected.setdefault(text, len(expected)) for text in texts]
    assert values.to_pylist() == list(expected)
