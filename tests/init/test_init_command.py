"""What `init` writes and where, and that any input ends in a config or a clear refusal."""

import json
import shlex
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import reliability_checks
from reliability_checks.config.schema import schema_text
from reliability_checks.entry.init_command import init
from tests.command import cli, wide

AGREED = wide("a,a*15 b,b*15 a,b")


def write(folder, content, name="ratings.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def attempt(*paths, output="reliability.yaml", flags=()):
    config = Path(str(paths[0].parent).removesuffix("{rater}")) / output
    arguments = [*map(str, paths), "--output", str(config), *flags]
    done = CliRunner().invoke(init, arguments, standalone_mode=False, catch_exceptions=False)
    assert all(len(line) <= 80 for line in done.stdout.splitlines())
    assert "\x1b" not in done.output
    assert config.exists() == (done.return_value == 0)
    lines = [line.strip() for line in done.stderr.splitlines()]
    commands = [shlex.split(line) for line in lines if line.startswith("reliability-checks init ")]
    # The flags of each command that was offered.
    offers = [words[words.index("--output") + 2 :] for words in commands]
    return config, " ".join(done.output.split()), offers


def initialised(*paths, **options):
    """The config, the keys of its first dataset and check, and the result of running it."""
    config, said, _ = attempt(*paths, **options)
    assert config.exists(), said
    text = config.read_text("utf-8")
    document = yaml.safe_load(text)
    keys = next(iter(document["datasets"].values())) | document["checks"][0]
    return SimpleNamespace(text=text, said=said, keys=keys, result=reliability_checks.run(config))


def refused(*paths, **options):
    config, said, _ = attempt(*paths, **options)
    assert not config.exists(), said
    return said


def test_init_then_run_and_never_over_a_file(tmp_path):
    write(tmp_path, AGREED)
    first = cli("init", "ratings.csv", cwd=tmp_path)
    assert first.returncode == 0
    assert "'a' (31), 'b' (31)" in first.stdout
    assert "'r2' gave 'a' to item 'i1'" in first.stdout
    assert cli("run", cwd=tmp_path).returncode == 0
    write(tmp_path, "mine", "reliability.yaml")
    second = cli("init", "ratings.csv", cwd=tmp_path)
    assert (second.returncode, (tmp_path / "reliability.yaml").read_text()) == (2, "mine")
    assert "--output" in second.stderr


def test_printing_writes_nothing(tmp_path):
    write(tmp_path, AGREED)
    printed = cli("init", "ratings.csv", "--output", "-", cwd=tmp_path).stdout
    assert yaml.safe_load(printed)["datasets"]["ratings"]["path"] == "ratings.csv"
    assert [each.name for each in tmp_path.iterdir()] == ["ratings.csv"]


@pytest.mark.parametrize("other", [None, "{}"])
def test_the_modeline_finds_a_schema_that_accepts_the_config(tmp_path, other):
    folder = tmp_path / "checks"
    folder.mkdir()
    if other:
        write(folder, other, "reliability.schema.json")
    started = initialised(write(tmp_path, AGREED), output="checks/gate.yaml")
    assert started.keys["path"] == "../ratings.csv"
    assert str(tmp_path) not in started.text
    name = started.text.splitlines()[0].removeprefix("# yaml-language-server: $schema=")
    assert (folder / name).read_text() == schema_text()
    assert (folder / "reliability.schema.json").read_text() == (other or schema_text())
    jsonschema.validate(yaml.safe_load(started.text), json.loads(schema_text()))


def test_a_missing_file_or_folder_is_named(tmp_path):
    assert "No file matches" in refused(tmp_path / "absent.csv")
    assert "no folder" in refused(write(tmp_path, AGREED), output="absent/gate.yaml")


def test_labels_and_names_stay_text(tmp_path):
    labels = ["no", "a: b", "#x", "*y", "two\nchecks: []", "\x1b[31m", "1:30", "é\u202e", "a\\b"]
    records = [
        {"item": at, "rater": rater, "# label: [x]": label}
        for at, label in enumerate(labels * 5)
        for rater in "pq"
    ]
    started = initialised(write(tmp_path, json.dumps(records), "010 #1.json"))
    assert set(started.keys["categories"]) == {" ".join(label.split()) for label in labels}
    assert all(line.isprintable() for line in started.text.split("\n"))
    assert started.result.checks[0].estimate == 1


_CELLS = ["", "1", "2", "3", "010", "999", "1e30", "-1", "2.5", "1,5", "a", "b", "no", "NA", "-"]
_CELLS += ["low", "mid", "high", "a|b", "[1, 1]", "[]", '["a"]', "{", "Total", "gold", "é", "\x1b"]
_HEADS = ["item", "rater", "rating", "id", "r1", "r2", "gold", "visit", "mean", "", "a", "b", "1"]


@st.composite
def tables(draw):
    heads = draw(st.lists(st.sampled_from(_HEADS), min_size=1, max_size=5, unique=True))
    pool = st.lists(st.sampled_from(_CELLS), min_size=1, max_size=5)
    shared = draw(pool)
    columns = [st.sampled_from(draw(st.just(shared) | pool)) for _ in heads]
    rows = draw(st.lists(st.tuples(*columns), max_size=12))
    return "\n".join(map("\t".join, [heads, *rows])).encode()


@settings(max_examples=150)
@given(
    content=st.binary(max_size=200) | tables() | tables(),
    suffix=st.sampled_from([".csv"] * 5 + [".json", ".xlsx", ".parquet"]),
)
def test_any_bytes_end_in_a_config_that_runs_or_a_refusal(tmp_path_factory, content, suffix):
    path = write(tmp_path_factory.mktemp("any"), content, f"data{suffix}")
    config, said, offers = attempt(path)
    assert config.exists() or said.startswith("No config was written. ")
    results = [reliability_checks.run(config)] if config.exists() else []
    for at, flags in enumerate(offers):
        if not any(each.startswith("$") for each in flags):  # Only a real shell reads $'\\x1b'.
            results.append(initialised(path, output=f"{at}.yaml", flags=flags).result)
    for result in results:
        assert not result.errors
        for check in result.checks:
            assert check.status != "error" or check.reason, check.messages


def test_a_heading_in_a_refusal_is_no_command_to_a_ci_server(tmp_path):
    write(tmp_path, "a,##[error]x\n1,hello\n")
    done = cli("init", "ratings.csv", cwd=tmp_path)
    assert done.returncode == 2
    assert "[error]x" in done.stderr
    assert "##[" not in done.stderr


def test_a_few_very_long_cells_do_not_stall_it(tmp_path):
    images = ["data:image/png;base64," + letter * 400_000 for letter in "ABC"]
    lines = AGREED.splitlines()
    cells = ["image", *images, *[""] * len(lines)]
    content = "".join(f'{line},"{cell}"\n' for line, cell in zip(lines, cells, strict=False))
    config, _, _ = attempt(write(tmp_path, content))
    assert reliability_checks.run(config).status == "pass"
