"""CoNLL: a token on each line with its BIO tags, and an empty line after each sentence."""

from __future__ import annotations

import re
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import blanks, from_numpy, from_strings, text_scalar, to_numpy
from reliability_checks.codes import Ints, Mask
from reliability_checks.config.geometry import NO_LABELS, TEXT
from reliability_checks.errors import DataError, counted, listed, quoted
from reliability_checks.frozen import Frozen
from reliability_checks.sources.batches import tidied
from reliability_checks.sources.decoding import refuse_conflict_marker, utf8_blocks
from reliability_checks.sources.exports.regions import LABEL
from reliability_checks.sources.exports.regions.rows import (
    as_one_submission,
    row_per_region,
    table_of,
)
from reliability_checks.sources.source import InputFile, Request, Source
from reliability_checks.sources.table import ITEM_JOINER
from reliability_checks.text import fold

_TAG = r"O|[BIMESLU](?:[-_].+)?"
_UNSEEN = ("_", "?", "-", "")
_FIRST_HEADINGS = ("token", "tokens", "word", "form", "id")
_COMMENT = r"^-DOCSTART-|^#.*=|^#[ \t].*\S"
_ENDS_IN_A_TAG = rf"^\S+([ \t]+[^ \t=]+)*[ \t]+({_TAG}|[_?-])$"


class _Tokens(Frozen, eq=False):
    name: str
    columns: dict[str, pa.Array]
    line: Ints
    opens: Mask
    """Whether each token is the first of its sentence."""

    @cached_property
    def firsts(self) -> Ints:
        return np.flatnonzero(self.opens)

    @cached_property
    def sentence(self) -> Ints:
        return np.cumsum(self.opens) - 1

    def fault(self, token: int, message: str) -> DataError:
        return DataError(f"{self.name}, line {self.line[token]}: {message}")


class _Tags:
    """One column, taken as tags."""

    def __init__(self, cells: pa.Array) -> None:
        encoded = cells.dictionary_encode()
        self.values, self.code = encoded.dictionary, to_numpy(encoded.indices)
        self.is_tag = to_numpy(pc.match_substring_regex(self.values, f"^({_TAG})$"))
        self.is_unseen = to_numpy(pc.is_in(self.values, value_set=from_strings(_UNSEEN)))

    @property
    def are_mostly_tags(self) -> bool:
        """One mistyped tag must be an error, and not leave out its rater."""
        uses = np.bincount(self.code)
        return bool(uses[self.is_tag].sum() > uses[~self.is_tag & ~self.is_unseen].sum())

    @cached_property
    def labels(self) -> list[str]:
        return [tag[2:] for tag in self.values.to_pylist()]

    def seen(self, tokens: _Tokens, column: str) -> Mask:
        """For each sentence, whether it has tags."""
        is_unseen = np.logical_and.reduceat(self.is_unseen[self.code], tokens.firsts)
        if (is_wrong := ~self.is_tag[self.code] & ~is_unseen[tokens.sentence]).any():
            token = int(is_wrong.argmax())
            raise tokens.fault(
                token,
                f"{quoted(self.values[self.code[token]].as_py())} in {column} is no BIO tag. "
                "Write O, or a label after B- or I-.",
            )
        seen: Mask = ~is_unseen
        return seen

    def spans(self, opens: Mask) -> tuple[Ints, Ints]:
        """The first and last token of each. An I- that continues nothing opens a span."""
        prefix = np.array([tag[:1] for tag in self.values.to_pylist()])
        label = np.unique(self.labels, return_inverse=True)[1][self.code]
        inside = (self.is_tag & (prefix != "O"))[self.code]
        continues = np.isin(prefix, [*"IMEL"])[self.code] & ~opens
        continues[1:] &= np.isin(prefix, [*"BIM"])[self.code[:-1]] & (label[1:] == label[:-1])
        is_last = inside & ~np.append(continues[1:], False)
        return np.flatnonzero(inside & ~continues), np.flatnonzero(is_last)


def open_regions(file: InputFile, request: Request) -> Source:
    tokens = _read_tokens(file, request)
    layer = next((name for name in request.ratings if fold(name) not in (LABEL, NO_LABELS)), None)
    tags = _tag_columns(tokens, layer)
    words = _words(tokens, [name for name in tokens.columns if name not in tags])
    bounds = from_numpy(np.append(tokens.firsts, len(words)))
    texts = pc.binary_join(pa.LargeListArray.from_arrays(bounds, words), text_scalar(" "))
    length = to_numpy(pc.utf8_length(words))
    start = np.cumsum(length + 1) - length - 1
    start -= start[tokens.firsts][tokens.sentence]

    sentences, counts, firsts, lasts, labels = [], [], [], [], []
    for name, own in tags.items():
        sentences.append(np.flatnonzero(own.seen(tokens, name)))
        first, last = own.spans(tokens.opens)
        counts.append(np.bincount(tokens.sentence[first], minlength=len(texts))[sentences[-1]])
        labels.append(from_strings(own.labels).take(from_numpy(own.code[first])))
        firsts.append(first)
        lasts.append(last)
    sentence, first, last = map(np.concatenate, (sentences, firsts, lasts))

    ratings = {"sentence": from_numpy(sentence + 1), TEXT: texts.take(from_numpy(sentence))}
    if len(tags) > 1:
        rater = np.arange(len(tags)).repeat([*map(len, sentences)])
        ratings["rater"] = from_strings([*tags]).take(from_numpy(rater))
        # Each such file has sentences of its own.
        parts = text_scalar(file.name), ratings["sentence"].cast(words.type)
        ratings["sentence"] = pc.binary_join_element_wise(*parts, text_scalar(ITEM_JOINER))
    regions = {
        "start": from_numpy(start[first]),
        "end": from_numpy(start[last] + length[last]),
        layer or LABEL: pa.concat_arrays(labels),
    }
    opening = tokens.line[tokens.firsts[sentence]]
    table = table_of(file.name, ratings, lambda at: f"the sentence from line {opening[at]}")
    return as_one_submission(row_per_region(table, np.concatenate(counts), regions), file)


def _read_tokens(file: InputFile, request: Request) -> _Tokens:
    content = b"".join(utf8_blocks(file, request.encoding))
    content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = pc.split_pattern(from_strings([content.decode()]), "\n").flatten()
    trimmed = pc.ascii_trim_whitespace(lines)
    is_empty = blanks(trimmed)
    line = np.flatnonzero(~is_empty & ~_is_comment(trimmed))
    if not len(line):
        raise DataError(f"{file.name} holds no tokens.")
    lines = trimmed.take(from_numpy(line))
    if separator := request.separator or ("\t" if "\t" in lines[0].as_py() else None):
        cells = pc.split_pattern(lines, separator)
    else:
        cells = pc.ascii_split_whitespace(lines)
    opens = np.diff(np.cumsum(is_empty)[line], prepend=-1) > 0
    widths = to_numpy(pc.list_value_length(cells))
    width = len(request.columns) if request.columns else int(np.bincount(widths).argmax())
    if (differs := widths != width).any():
        at = int(differs.argmax())
        where, text = f"{file.name}, line {line[at] + 1}", lines[at].as_py()
        refuse_conflict_marker(text, where)
        raise DataError(
            f"{where}: {quoted(text)} has {counted(widths[at], 'column')}, not {width}. "
            "Give each line its token and all of its tags."
        )
    flat = pc.ascii_trim_whitespace(cells.flatten())
    columns = [flat.take(from_numpy(np.arange(at, len(flat), width))) for at in range(width)]
    names = request.columns or [f"column_{at + 1}" for at in range(width)]
    top = [column[0].as_py() for column in columns]
    has_tag = any(re.fullmatch(_TAG, cell) for cell in top[1:])
    if len(line) > 1 and fold(top[0]) in _FIRST_HEADINGS and not has_tag:
        names, columns = request.columns or top, [column[1:] for column in columns]
        line, opens = line[1:], np.append(True, opens[2:])
    if len(set(map(fold, names))) < width:
        raise DataError(f"{file.name}: two of its columns have one name. Correct `columns`.")
    return _Tokens(file.name, dict(zip(names, columns, strict=True)), line + 1, opens)


def _is_comment(lines: pa.Array) -> Mask:
    """A token may be a # too, but then a tag follows it."""
    is_comment = to_numpy(pc.starts_with(lines, "-DOCSTART-")).copy()
    hashed = np.flatnonzero(to_numpy(pc.starts_with(lines, "#")))
    texts = lines.take(from_numpy(hashed))
    is_token = to_numpy(pc.match_substring_regex(texts, _ENDS_IN_A_TAG))
    is_comment[hashed] = to_numpy(pc.match_substring_regex(texts, _COMMENT)) & ~is_token
    return is_comment


def _tag_columns(tokens: _Tokens, layer: str | None) -> dict[str, _Tags]:
    """The one that `rating` names, or else one for each rater."""
    names = [*tokens.columns]
    if layer:
        if not (named := [name for name in names if fold(name) == fold(layer)]):
            raise DataError(
                f"{tokens.name} has no column {quoted(layer)}. It has "
                f"{listed(names)}. Correct `rating`, or name them as `columns`."
            )
        return {named[0]: _Tags(tokens.columns[named[0]])}
    every = {name: _Tags(tokens.columns[name]) for name in names}
    if not (tags := {name: own for name, own in every.items() if own.are_mostly_tags}):
        raise tokens.fault(0, "no column holds BIO tags, such as B-PER, I-PER and O.")
    used = [set(filter(None, own.labels)) for own in tags.values()]
    if sum(map(bool, used)) > 1 and sum(map(len, used)) == len(set.union(*used)):
        raise DataError(
            f"{tokens.name}: {listed(tags)} share no label, so they look like layers of "
            f"annotation, not raters. Name the one to compare, as `rating: {[*tags][-1]}`."
        )
    return tags


def _words(tokens: _Tokens, names: list[str]) -> pa.Array:
    """The first of these columns, unless it only numbers the tokens."""
    if not names:
        raise tokens.fault(0, "every column holds tags. Add one with the tokens.")
    first, *others = (tokens.columns[name] for name in names)
    return tidied(others[0] if others and pc.all(pc.ascii_is_decimal(first)).as_py() else first)
