import pytest

from tests.command import gate, wide


@pytest.mark.parametrize(
    ("ordered", "reason"),
    [("a,a*15 b,b*15 a,b*5 b,a*5", "not_ordered"), ("a,a*19 b,b*19 a,b b,a", None)],
)
def test_a_pass_may_not_rest_on_items_that_nobody_ordered(tmp_path, ordered, reason):
    (tmp_path / "order.csv").write_text("item\n" + "".join(f"i{n}\n" for n in range(1, 41)))
    dataset = {"layout": "wide", "manifest": "order.csv"}
    (result,) = gate(tmp_path, wide(f"{ordered} a,a*20 b,b*20"), dataset)
    assert (result.estimate > 0.7, result.reason) == (True, reason)
