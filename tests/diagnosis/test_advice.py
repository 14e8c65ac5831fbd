"""What a failed check tells the user to do is true."""

import numpy as np
import pytest

from benchmarks.crowds import labelled, scored
from tests.command import cli, gate, said, wide, write_gate

WIDE = {"layout": "wide"}
WITH_GOLD = WIDE | {"gold": "truth"}
FLEISS = {"statistic": "fleiss_kappa", "min": 0.9}


def with_truth(crowd, every=4):
    """A wide file in which every fourth item has its known answer."""
    lines = ["item," + ",".join(f"r{n}" for n in range(crowd.value.shape[1])) + ",truth"]
    for at, (row, truth) in enumerate(zip(crowd.value.tolist(), crowd.truth.tolist(), strict=True)):
        lines.append(f"i{at},{','.join(map(str, row))},{'' if at % every else truth}")
    return "\n".join(lines) + "\n"


def one_expert(raters=5):
    """Everyone but r0 has two labels the wrong way round."""
    crowd = labelled(0, 300, raters, skill=(0.9, 0.9)).excel(0, 0.99)
    for rater in range(1, raters):
        crowd.swap(rater)
    return crowd


def suspects(result):
    return [each.rater for each in result.diagnosis.raters.suspects]


def test_the_one_rater_who_is_right_is_not_blamed(tmp_path):
    content = with_truth(one_expert())
    (blind,) = gate(tmp_path, content, WIDE | {"raters": [f"r{n}" for n in range(5)]}, **FLEISS)
    (informed,) = gate(tmp_path, content, WITH_GOLD, **FLEISS)
    assert (suspects(blind), suspects(informed)) == (["r0"], [])
    assert informed.estimate == blind.estimate
    (best,) = informed.diagnosis.raters.nearest_to_gold
    assert (best.rater, best.known_answers) == ("r0", 75) and best.error < 0.05 < best.others_error
    assert "The known answers side with 'r0'." in said(informed)


def test_of_two_raters_gold_shows_which_is_right(tmp_path):
    (result,) = gate(tmp_path, with_truth(one_expert(2)), WITH_GOLD)
    assert "side with 'r0'" in said(result)


def test_the_only_rater_who_is_not_lenient_is_not_called_harsh(tmp_path):
    crowd = scored(0, 200, 5, noise=(0.3, 0.3), levels=0)
    crowd.value[:, 1:] += 2
    (result,) = gate(tmp_path, with_truth(crowd), WITH_GOLD, statistic="icc", min=0.9)
    assert not suspects(result) and "'r0' is off by 0.2" in said(result)


@pytest.mark.parametrize("knows_gold", [False, True])
def test_gold_does_not_clear_a_rater_who_guesses(tmp_path, knows_gold):
    crowd = labelled(0, 400, 5).guess(0)
    crowd.value[::4, 0] = np.where(knows_gold, crowd.truth, crowd.value[:, 0])[::4]
    (result,) = gate(tmp_path, with_truth(crowd), WITH_GOLD, **FLEISS)
    assert suspects(result) == ["r0"] and not result.diagnosis.raters.nearest_to_gold


@pytest.mark.parametrize("least", [0.2, 0.9])
@pytest.mark.parametrize("answer", ["unheard of", "999", "[1, 2]"])
def test_a_fault_in_gold_leaves_a_check_between_raters_alone(tmp_path, answer, least):
    content, keys = with_truth(one_expert()), FLEISS | {"min": least}
    dataset = WITH_GOLD | {"categories": [0, 1, 2, 3, 4]}
    (sound,) = gate(tmp_path, content, dataset, **keys)
    (faulty,) = gate(tmp_path, content.replace(",\n", f',"{answer}"\n', 1), dataset, **keys)
    assert (faulty.status, faulty.estimate) == (sound.status, sound.estimate)
    assert ("could not use the known answers" in said(faulty)) == (faulty.status == "fail")


def test_redoing_is_followed_by_measuring_afresh(tmp_path):
    write_gate(tmp_path, wide("a,a*20 b,b*20 a,b*10 b,a*10"), WIDE)
    text = " ".join(cli("run", "--report", "page.html", cwd=tmp_path).stdout.split())
    for report in (text, (tmp_path / "page.html").read_text(encoding="utf-8")):
        assert report.index("Redo") < report.index("measure again on fresh items")


def test_a_rater_held_against_a_reference_is_told_to_calibrate_against_it(tmp_path):
    content = wide(" ".join(f"{n % 9},{n % 9 + 3 + n % 2}" for n in range(40)))
    write_gate(tmp_path, content, WIDE, statistic="icc", min=0.9, reference="r1")
    text = " ".join(cli("run", "--report", "page.html", cwd=tmp_path).stdout.split())
    assert "Calibrate against the reference" in text
    assert "Calibrate the scores against" in (tmp_path / "page.html").read_text(encoding="utf-8")
