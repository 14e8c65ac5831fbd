"""What a column's name says that it holds."""

import re
from itertools import pairwise
from typing import Literal

from reliability_checks.sources.headings import is_named_as_derived, summary_in
from reliability_checks.text import fold

Role = Literal[
    "item", "rater", "rating", "one_rater", "aspect", "question", "visit", "gold", "derived",
    "aside", "text", "group", "unknown",
]  # fmt: skip


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_RATER = _words(
    "rater annotator worker coder judge observer reviewer grader labeler labeller assessor marker "
    "evaluator examiner scorer reader appraiser operator contributor moderator clinician doctor "
    "radiologist pathologist expert turker user author by who bewerter beurteiler annotateur "
    "juge évaluateur evaluador anotador"
)
_RATER_SHORT = _words("r ann annot obs j c w a rev")
_ITEM = _words(
    "item subject patient participant case sample specimen unit target doc document essay image "
    "img video clip audio file filename task hit example instance pair record student person "
    "sentence sent segment seg utterance turn token paragraph tweet post message product part "
    "query conversation dialogue article paper slide scan lesion stimulus url subj pid uid uuid "
    "guid id idx key proband sujet sujeto"
)
_ID = _words("id ids no nr num number name key idx index hash email")
_LABEL = _words("label class category code tag diagnosis topic intent type choice")
_RATING = _LABEL | _words(
    "rating score answer response annotation judgment judgement grade value vote verdict decision "
    "mark stars measurement measure result outcome reading assessment prediction pred bewertung "
    "wert urteil puntuación etiqueta"
)
_ASPECT = _words(
    "fluency adequacy accuracy coherence relevance helpfulness grammar clarity quality toxicity "
    "sentiment severity correctness consistency faithfulness safety style content organization "
    "organisation creativity completeness readability harmlessness emotion stance pain"
)
_QUESTION = _words("question criterion criteria aspect dimension metric trait attribute variable")
_VISIT = _words(
    "visit occasion session time timepoint week day month wave round trial rep replicate "
    "repeat repetition run"
)
_GOLD = _words("gold golden truth groundtruth gt true expected correct reference ref actual")
_COMPUTED = _words(
    "diff difference delta agree agreed agreement disagreement match count combined merged mode "
    "aggregate aggregated mv adjudication adjudicator"
)
_ASIDE = _words(
    "note remark reason rationale justification explanation feedback timestamp ts date datetime "
    "created updated submitted started duration seconds secs sec ms elapsed latency spent lead "
    "confidence conf certainty probability prob status row rowid unnamed version"
)
_TEXT = _words("text comment description title prompt body premise hypothesis input output")
_GROUP = _words(
    "group batch language lang locale site centre center split arm sex gender age country region "
    "domain source cohort condition treatment vendor team school year length genre fold "
    "weight height bmi dose tokens"
)


def words_in(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=Id\b)", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", fold(spaced))


def _with_singulars(words: list[str]) -> set[str]:
    return {*words, *(word.removesuffix("s") for word in words)}


def names_labels(name: str) -> bool:
    """Whether numbers under this name are likelier to be codes than scores."""
    return bool(_with_singulars(words_in(name)) & _LABEL)


def role_of(name: str) -> Role:
    words = words_in(name)
    has = _with_singulars(words)
    if len(words) == 1 and words[0].endswith("id") and words[0][:-2] in _RATER | _ITEM:
        words, has = [words[0][:-2], "id"], {words[0][:-2], "id"}
    is_id = bool(words) and words[-1] in _ID
    is_numbered = any(map(str.isdigit, words))
    if is_id and (has & _RATER or _rater_mark(words)):
        return "aside" if is_numbered else "rater"
    # `rater1_total` is one rater's own, but `total_r1_r2` is not.
    is_own = _rater_mark(words) and sum(map(str.isdigit, words)) == 1
    if is_own and has & {"correct", "total", "final", "count", "weight", "height", "length"}:
        return "one_rater"
    if has & _GOLD and not is_id:
        return "gold"
    if has & _COMPUTED or is_named_as_derived(" ".join(words)) or summary_in(name) == "sd":
        return "derived"
    if has & _ASIDE or ("time" in has and has & (_RATING | _RATER | {"work", "start", "end"})):
        return "aside"
    if has & _GROUP:
        return "group"
    if has & _TEXT and not is_id and not has & _RATING:
        return "text"
    if _rater_mark(words):
        return "one_rater"
    return _plain_role(words, has, is_id, is_numbered)


def _plain_role(words: list[str], has: set[str], is_id: bool, is_numbered: bool) -> Role:
    if is_numbered and words[0] in _QUESTION | _ITEM | {"q"}:
        return "aspect"
    if has & _VISIT and not is_numbered and not has & _RATING:
        return "visit"
    if is_id and len(words) > 1:
        if has & (_LABEL - {"topic"}):
            return "rating"
        return "aside" if has & (_RATING | {"assignment"}) else "item"
    if has & _ASPECT:
        return "aspect"
    if has & _RATING:
        return "rating"
    if has & _QUESTION:
        return "question"
    if words and words[-1] in _RATER:
        return "rater"
    return "item" if has & _ITEM or is_id else "unknown"


def _rater_mark(words: list[str]) -> slice | None:
    """Where a name says which rater, as `coder B` and the end of `fluency_r2` do."""
    for at, (word, after) in enumerate(pairwise(words)):
        if (word in _RATER and (after.isdigit() or len(after) == 1)) or (
            word in _RATER_SHORT and after.isdigit()
        ):
            return slice(at, at + 2)
    return None


def family_of(name: str) -> str | None:
    """What a numbered column shares with its siblings: `score` for `score_1` and `score_2`."""
    words = words_in(name)
    if mark := _rater_mark(words):
        del words[mark]
        return " ".join(words)
    is_numbered = len(words) > 1 and (words[-1].isdigit() or len(words[-1]) == 1)
    return " ".join(words[:-1]) if is_numbered else None
