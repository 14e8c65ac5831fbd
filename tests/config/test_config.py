import pytest
from hypothesis import given
from hypothesis import strategies as st

from reliability_checks import ConfigError, run
from reliability_checks.config.load import load_config
from tests.command import cli, wide

HEAD = "datasets:\n  essays: {path: r.csv}\nchecks:\n  - name: c\n    statistic: icc\n"


def load(tmp_path, text):
    path = tmp_path / "reliability.yaml"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return load_config(path)


def problems(tmp_path, text):
    with pytest.raises(ConfigError) as caught:
        load(tmp_path, text)
    return caught.value.problems


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("min: 80", "write 0.8"),
        ("min: 80%", "write 0.8"),
        ("min: 0,8", "0.8"),
        ("min: >= 0.8", "number alone"),
        ("min: > 0.8", "number alone"),
        ("min: >1", "number alone"),
        ("min: .nan", "number"),
        ("min: !!python/object/apply:os.getcwd []", "tags are not allowed"),
        ("min: *bar", "aliases"),
        ("min: 0.8\n    min: 0.1", "already set on line 6"),
        ("min: 0.8\n    gate_onn: estimate", "Did you mean 'gate_on'"),
        ("min: 0.8\n    gate_on: lower", "Did you mean 'lower_bound'"),
        ("min: 0.8\n    dataset: esays", "Did you mean 'essays'"),
        ("min: 0.8\n    layout: wide", "a key of a dataset"),
        ("min: 0.8\n    weights: linear", "not an option of icc"),
        ("min: 0.8\n    warn_below: 0.7", "above `min`"),
        ("min: 0.8\n    where: {a: {nott: 1}}", "{not: [...]}"),
        ("min: 0.8\n    model: oneway\n    type: consistency", "no consistency form"),
        ("min: 0.8\n    reference: gold", "`gold: COLUMN`"),
        ("min: 0.8\n    unit: average\n    per: rater", "single raters"),
    ],
)
def test_a_fault_is_explained_on_its_line(tmp_path, keys, words):
    (problem,) = problems(tmp_path, f"{HEAD}    {keys}\n")
    assert words in problem.message
    assert problem.line == 6 + keys.count("\n")


def test_all_faults_are_reported_together(tmp_path):
    (tmp_path / "reliability.yaml").write_text(
        "datasets:\n  d: {pth: r.csv}\n"
        "checks:\n  - {name: a, statistic: cohens_kappa, min: 0.6}\n"
        "  - {name: a, statistic: icc, dataset: e}\n"
    )
    done = cli("validate", cwd=tmp_path)
    assert done.returncode == 2
    output = " ".join(done.stdout.split())
    for words in (
        ":2: Unknown key 'pth'",
        "'cohen_kappa'",
        ":5: `min` is missing",
        "Two checks",
        "'e'",
    ):
        assert words in output


def test_validate_reads_no_data(tmp_path):
    load(tmp_path, HEAD + "    min: 0.8\n")
    assert cli("validate", cwd=tmp_path).returncode == 0


def test_labels_stay_as_they_were_typed(tmp_path):
    text = HEAD.replace("r.csv", "r.csv, categories: [no, 010, 1.10, null, 2024-01-01]")
    config = load(tmp_path, text + "    min: .80\n")
    assert config.datasets["essays"].categories == ("no", "010", "1.10", "null", "2024-01-01")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_configs_as_people_save_them(tmp_path, encoding):
    text = HEAD.replace("name: c", "name:\xa0café").replace("icc", "ICC") + "    min: 0.8\n"
    (check,) = load(tmp_path, f"---\n{text}".replace("\n", "\r\n").encode(encoding)).checks
    assert (check.name, check.statistic) == ("café", "icc")


def test_a_value_from_python_need_not_be_utf8(tmp_path):
    (path := tmp_path / "r.csv").write_text(wide("a,a*15 b,b*15"))
    odd = "\udcff"  # As Python gives a byte of a file's name that is not UTF-8.
    dataset = {"path": path, "layout": "wide", "missing": odd, "where": {"item": {"not": odd}}}
    check = {"name": "c", "statistic": "cohen_kappa", "min": 0.5}
    assert run({"datasets": {"d": dataset}, "checks": [check]}).status == "pass"


def test_defaults_reach_only_the_checks_that_take_them(tmp_path):
    icc, oneway, kappa = load(
        tmp_path,
        "datasets: {d: {}}\ndefaults: {min: 0.7, type: consistency, weights: linear}\nchecks:\n"
        "- {name: a, statistic: icc, min: 0.9}\n- {name: b, statistic: icc, model: oneway}\n"
        "- {name: c, statistic: cohen_kappa}\n",
    ).checks
    assert (icc.min, icc.type, icc.weights) == (0.9, "consistency", None)
    assert oneway.options["type"] == "agreement"
    assert (kappa.min, kappa.type, kappa.weights) == (0.7, None, "linear")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no checks"),
        ("item,rater\n1,x\n", "data file"),
        ("a: " + "[" * 5000, "nested over"),
        ("#" * (2**20 + 1), "1 MB"),
        (HEAD + "---\n" + HEAD, "second document"),
        (HEAD.replace("path: r.csv", "sql: 'postgresql://u:hunter2@h/d'"), "`sql`"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_no_config_is_refused(tmp_path, text, words):
    said = " ".join(map(str, problems(tmp_path, text)))
    assert words in said
    assert "hunter2" not in said


@given(st.binary(max_size=100))
def test_any_bytes_are_refused_with_a_message(tmp_path, content):
    assert problems(tmp_path, content)


VALUES = [
    "1",
    "x",
    "''",
    "[]",
    "{}",
    "[[1]]",
    "[{a: b}]",
    "{not: {}}",
    "{a: [[]]}",
    "[1, 2]",
    "true",
]


@given(st.data())
def test_any_value_of_any_key_loads_or_is_refused(tmp_path, data):
    from reliability_checks.config.models import Check, Dataset

    def keys(model):
        names = st.sampled_from(sorted(model.__struct_fields__))
        drawn = data.draw(st.dictionaries(names, st.sampled_from(VALUES), max_size=6))
        return "{" + ", ".join(f"{key}: {value}" for key, value in drawn.items()) + "}"

    text = f"datasets: {{d: {keys(Dataset)}}}\ndefaults: {keys(Check)}\nchecks: [{keys(Check)}]\n"
    assert all(problem.line for problem in problems(tmp_path, text))
