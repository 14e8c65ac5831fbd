"""Text files as people save them give the clean file's result, or a message with the cause."""

import csv
import gzip
import io
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reliability_checks.sources.decoding import BLOCK_BYTES
from tests.command import gate, said

CLEAN = "item,Zoë,Al\na,1.5,1\nb,3,3.5\nc,4.25,5\nd,2,2.5\ne,5,4\nf,1,1.5\n"
BODY = CLEAN.partition("\n")[2]
WIDE = {"layout": "wide"}
COMMAS = CLEAN.replace(",", ";").replace(".", ",")


def with_column(heading, cells):
    lines = CLEAN.splitlines()
    return "".join(f"{line},{cell}\n" for line, cell in zip(lines, [heading, *cells], strict=True))


def with_index(heading, start=0):
    lines = CLEAN.splitlines()
    return "".join(
        f"{n},{line}\n" for n, line in zip([heading, *range(start, 9)], lines, strict=False)
    )


SAME = {
    "bom": CLEAN.encode("utf-8-sig"),
    "cp1252": CLEAN.encode("cp1252"),
    "utf16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no_last_newline": CLEAN.strip(),
    "pipes": CLEAN.replace(",", "|"),
    "spaces_between": CLEAN.replace(",", " "),
    "decimal_commas": COMMAS,
    "excel_sep_line": "sep=;\n" + COMMAS,
    "title": "Scores, round 2\n\nitem\n" + CLEAN,
    "blank_rows": CLEAN.replace("\nc", "\n\n,,\n  \n,\nc") + "\n\n",
    "padding": CLEAN.replace(",", " ,\xa0"),
    "header_case": CLEAN.replace("item", "ITEM"),
    "trailing_separators": CLEAN.replace("\n", ",,\n"),
    "trailing_separators_in_rows_only": "item,Zoë,Al\n" + BODY.replace("\n", ",\n"),
    "trailing_separator_in_header_only": "item,Zoë,Al,\n" + BODY,
    "all_quoted": "".join(f'"{line}"\n'.replace(",", '","') for line in CLEAN.splitlines()),
    "pandas_index": with_index(""),
    "pandas_index_saved_twice": with_index("Unnamed: 0"),
    "row_numbers": with_index("No.", 1),
    "r_write_table": with_index("", 1).replace(",", "\t")[1:],
    "joined": CLEAN.replace("\nd", "\n\ufeffItem,Zoë,Al\nd"),
    "joined_with_titles": "Scores\n" + CLEAN.replace("\nd", "\nScores\nitem,Zoë,Al\nd"),
    "joined_with_totals": CLEAN.replace("\nd", "\nTotal,8.75,9.5\nitem,Zoë,Al\nd") + "Total,8,8\n",
    "given_twice": CLEAN + CLEAN,
    "total_and_mean_rows": CLEAN + "Total:,16.75,17.5\nMean,2.79,2.92\nSD,1.58,1.53\nMax,5,5\n",
    "rounded_mean_column": with_column("Mean score", [1.3, 3.3, 4.6, 2.3, 4.5, 1.3]),
    "sum_column_and_row": with_column("Sum", [2.5, 6.5, 9.25, 4.5, 9, 2.5])
    + "Total,16.75,17.5,34.25\n",
    "notes": with_column("Notes", ["", "late", "", "", "3", ""]),
    "full_width_digits": CLEAN.replace("4.25", "\uff14\uff0e\uff12\uff15"),
}


@pytest.mark.parametrize("name", SAME)
def test_gives_the_result_of_the_clean_file(tmp_path, name):
    (clean,) = gate(tmp_path, CLEAN, WIDE, statistic="icc")
    (result,) = gate(tmp_path, SAME[name], WIDE, statistic="icc")
    assert result.counts == clean.counts, said(result)
    assert result.estimate == pytest.approx(clean.estimate, abs=1e-12)
    account = result.account
    assert account.ratings_read == account.ratings_used + sum(account.ratings_dropped.values())


REFUSED = {
    "empty": (b"", "is empty"),
    "header_only": ("item,Zoë,Al\n", "no ratings"),
    "cut_in_a_row": (CLEAN[:-7], "row 7: 1 cell where"),
    "extra_cell": (CLEAN.replace("3.5", "3,5"), "row 3: 4 cells"),
    "open_quote": (CLEAN.replace("2.5", '"2.5'), "row 5: a quote is opened"),
    "stray_quotes": (CLEAN.replace("\nb", '\n"b').replace("\nd", '\n"d'), "row 3: a stray quote"),
    "cut_gzip": (gzip.compress(CLEAN.encode())[:-9], "cut short"),
    "cut_in_a_character": ((CLEAN + "g,1,é").encode()[:-1], "cut short"),
    "joined_in_two_encodings": (CLEAN.encode() + CLEAN.encode("cp1252"), "`encoding`"),
    "joined_in_two_encodings_far_apart": (
        CLEAN.encode("cp1252") + b"\n" * BLOCK_BYTES + CLEAN.encode(),
        "`encoding`",
    ),
    "utf16_with_no_mark": (CLEAN.encode("utf-16-le"), "`encoding`, such as utf-16-le"),
    "cut_utf16": (CLEAN.encode("utf-16")[:-1], "`encoding`"),
    "zeroed_tail": (CLEAN.encode() + bytes(64), "ratings.csv"),
    "lfs": ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "two_columns_of_one_name": (CLEAN.replace("Al", "ZOË"), "two columns"),
    "joined_in_another_order": (CLEAN + "item,Al,Zoë\ng,1,2\n", "another order"),
    "stale_mean": (with_column("Mean", [1, 3, 5, 2, 4, 4]), "List the raters' columns"),
    "column_with_no_name": (with_column("", [1, 3, 5, 2, 4, 4]), "no name"),
    "thousands_or_decimals": ('item,A,B\na,"1,200","1,250"\nb,900,950\n', "decimal mark"),
    "rating_with_no_item": (CLEAN.replace("\nb", "\n"), "row 3, column 'Zoë'"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_is_refused_with_its_cause(tmp_path, name):
    content, cause = REFUSED[name]
    (result,) = gate(tmp_path, content, WIDE, statistic="icc")
    assert result.status == "error"
    assert cause in said(result)


@pytest.mark.parametrize(("decimal", "scale"), [(".", 1000), (",", 1)])
def test_a_named_decimal_mark_settles_it(tmp_path, decimal, scale):
    table = 'item,A,B\na,"1,000","2,000"\nb,"5,000","6,000"\nc,"9,000","7,000"\n'
    (result,) = gate(tmp_path, table, WIDE | {"decimal": decimal}, statistic="icc")
    assert result.measured.variance.residual == pytest.approx(1.5 * scale**2)


def test_a_rater_called_max_and_an_item_called_mean_are_kept(tmp_path):
    table = "item,Ann,Bo,Max\nmean,1,2,2\nkind,5,4,5\ntotal,3,3,3\nsad,2,1,2\n"
    (result,) = gate(tmp_path, table, WIDE, statistic="icc")
    assert (result.counts.items, result.counts.raters) == (4, 3)


def test_ids_that_hold_the_word_mean_are_items(tmp_path):
    rows = [f"mean-{n},3,3\n" for n in range(5)] + ["a,1,2\n", "b,5,4\n"]
    (result,) = gate(tmp_path, "item,x,y\n" + "".join(rows), WIDE, statistic="icc")
    assert result.counts.items == 7


@pytest.mark.parametrize("label", ["é", "Ã", "ñ", "ü", "好"])
def test_one_accent_in_utf8_is_read_as_it_was_typed(tmp_path, label):
    table = f"item,x,y\n1,a,a\n2,b,b\n3,{label},a\n"
    (result,) = gate(tmp_path, table, WIDE)
    assert label in result.measured.matrices.labels


@pytest.mark.parametrize("label", ["„groß“", "€", "Muñoz", "½"])
def test_windows_1252_is_read_as_it_was_typed(tmp_path, label):
    table = f"item,x,y\n1,a,a\n2,b,b\n3,{label},{label}\n".encode("cp1252")
    (result,) = gate(tmp_path, table, WIDE | {"categories": ["a", "b", label]})
    assert (result.estimate, result.counts.items) == (1, 3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(4))
def test_a_block_may_end_within_a_character(tmp_path, encoding, shift):
    table = f"item,x,y,notes\n1,é,é,{'-' * shift}\n" + f"2,b,b,{'😀' * 999}\n" * 600
    (result,) = gate(tmp_path, table.encode(encoding), WIDE | {"categories": ["é", "b"]})
    assert (result.estimate, result.counts.items) == (1, 2)


def test_a_column_of_other_words_is_not_taken_for_a_rater(tmp_path):
    table = "item,language,x,y\n1,de,a,a\n2,en,b,b\n"
    (result,) = gate(tmp_path, table, WIDE, statistic="fleiss_kappa")
    assert result.status == "error"
    assert "'language'" in said(result)


def test_semicolons_inside_quoted_cells_are_not_the_separator(tmp_path):
    table = '"x","y","text"\n' + '"a","a","p;q;r;s;t"\n"b","b","p;q;r;s;t"\n' * 5
    (result,) = gate(
        tmp_path,
        table,
        {"columns": ["one", "two", "text"], "layout": "wide", "raters": ["one", "two"]},
    )
    assert result.counts.items == 11


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_rows_and_quotes_that_cross_blocks(tmp_path, encoding):
    rng, stream = random.Random(1), io.StringIO()
    writer = csv.writer(stream)
    writer.writerow(["item", "text", "rater", "rating"])
    items = BLOCK_BYTES // 300
    for item in range(items):
        # The first accent comes late, after a block of plain ASCII.
        label = "très" if item > 0.9 * items else rng.choice("ab")
        text = 'said "so",\nand left. ' * rng.randrange(30)
        writer.writerows([item, text, rater, label] for rater in "xy")
    content = stream.getvalue()
    (result,) = gate(tmp_path, content.encode(encoding), {"categories": ["a", "b", "très"]})
    assert (result.estimate, result.counts.items) == (1, items)
    (result,) = gate(tmp_path, (content + "last,,x\r\n").encode(encoding))
    assert f"row {2 * items + 2}:" in said(result)


@given(st.binary(max_size=200), st.sampled_from(["long", "wide", "counts", "table", "lists"]))
def test_any_bytes_end_in_a_verdict_or_an_error(tmp_path, content, layout):
    (result,) = gate(tmp_path, content, {"layout": layout}, statistic="fleiss_kappa")
    assert result.status in ("fail", "error")
    assert result.messages


CELLS = ["1", "2", "2.5", "0", "", "NA", "a", "Total", "mean", "99", "1e300", "-1", '"', "[1]", "é"]


@given(
    st.lists(st.lists(st.sampled_from(CELLS), min_size=3, max_size=3), max_size=8),
    st.sampled_from(["long", "wide", "counts", "table", "lists"]),
    st.sampled_from(["icc", "mixed_icc", "gwet_ac", "krippendorff_alpha", "kendall_w"]),
    st.sampled_from(["error", "mean", "last"]),
)
def test_any_table_ends_in_a_verdict_or_an_error(tmp_path, rows, layout, statistic, duplicates):
    content = "item,rater,rating\n" + "".join(",".join(row) + "\n" for row in rows)
    dataset = {"layout": layout, "duplicates": duplicates, "invalid": "drop"}
    (result,) = gate(tmp_path, content, dataset, statistic=statistic)
    if result.status == "error":
        assert result.estimate is None or result.reason
        assert result.messages
        return
    account = result.account
    assert account.rows_read == len(rows)
    assert account.ratings_read == account.ratings_used + sum(account.ratings_dropped.values())
    if result.status == "pass":
        assert result.estimate >= 0.6


@given(
    st.lists(st.tuples(*[st.sampled_from(["a", "b", "é", "c d", "e,f", 'g"h'])] * 2), max_size=12),
    st.sampled_from([",", ";", "\t", "|"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_any_way_of_saving_gives_the_agreement_counted_by_hand(
    tmp_path, pairs, separator, line_end, quoting, encoding
):
    pairs = [("a", "a"), ("b", "b"), ("a", "b"), *pairs]
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([("item", "x", "y"), *((f"i{at}", *pair) for at, pair in enumerate(pairs))])
    dataset = WIDE | {"categories": ["a", "b", "é", "c d", "e,f", 'g"h']}
    content = stream.getvalue().encode(encoding)
    (result,) = gate(tmp_path, content, dataset, statistic="percent_agreement")
    agreement = sum(x == y for x, y in pairs) / len(pairs)
    assert (result.estimate, result.counts.items) == (pytest.approx(agreement), len(pairs))
    assert result.status == ("pass" if agreement >= 0.6 else "fail")
