"""What a column's heading suggests that it holds. A hint is evidence, and never settles alone."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from reliability_checks.sources.headings import is_named_as_derived, summary_in
from reliability_checks.text import fold

Hint = Literal[
    "item", "rater", "person", "one_rater", "rating", "aspect", "question", "visit", "group",
    "gold", "derived", "aside", "text", "source", "unknown",
]  # fmt: skip
"""A `person` may rate or be rated. `one_rater` heads one rater's ratings, as `coder B` does. An
`aspect` is a quality that is rated, and a `source` is the name of each row's file or sheet."""
AGAINST_ITS_HEADING = -3
"""The points for giving a column a role that its heading does not suggest."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SCORER = _words("rater judge grader marker examiner scorer assessor")
_RATER = _SCORER | _words(
    "annotator worker coder observer reviewer labeler labeller evaluator reader appraiser "
    "operator contributor moderator clinician doctor radiologist pathologist expert turker "
    "technician inspector tester taster analyst physician therapist nurse "
    "listener respondent panelist panellist by who bewerter beurteiler annotateur juge "
    "évaluateur evaluador anotador"
)
_RATER_ABBREVIATIONS = _words("r ra ann anno annot obs j c w a rev")
_PERSON = _words("subject subj participant person student user author email proband sujet sujeto")
_ITEM = _words(
    "item patient case sample specimen unit target doc document essay image img video clip audio "
    "file filename task hit example instance pair record sentence sent segment seg utterance turn "
    "token word paragraph tweet post message product part query conversation dialogue article "
    "paper slide scan lesion stimulus stimuli stim url pid uid uuid guid id idx key"
)
_ID = _words("id ids no nr num number name key idx index hash email address")
_LABEL = _words("label class category code tag diagnosis topic intent type choice")
_SCORE = _words("rating score grade mark stars measurement measure likert bewertung puntuación")
_RATING = (_LABEL | _SCORE) | _words(
    "answer response annotation judgment judgement value vote verdict decision result outcome "
    "reading assessment prediction pred wert urteil etiqueta"
)
_ASPECT = _words("grammar sentiment safety style content emotion stance pain overall")
_ABSTRACT_NOUN = re.compile(r"\w{3,}(ness|ity|[ae]nc[ey]|acy)")
_QUESTION = _words("question q criterion criteria aspect dimension metric trait attribute variable")
_VISIT = _words(
    "visit occasion session time timepoint week day month wave round trial rep replicate "
    "repeat repetition run test retest order"
)
_GOLD = _words("gold golden truth groundtruth gt true expected correct reference ref actual")
_COMPUTED = _words(
    "diff difference delta agree agreed agreement disagreement match count combined merged mode "
    "aggregate aggregated mv adjudication adjudicator"
)
_ASIDE = _words(
    "note remark reason rationale justification explanation feedback timestamp ts date datetime "
    "created updated submitted started duration seconds secs sec ms rt elapsed latency spent lead "
    "confidence conf certainty probability prob status row rowid unnamed version"
)
_LONGEST_NAME = 6
_TEXT = _words("text comment description title prompt body premise hypothesis input output")
_GROUP = _words(
    "group batch language lang locale site centre center split arm sex gender age country region "
    "source cohort condition treatment vendor team school year genre fold system ethnicity"
)


def words_in(heading: str) -> list[str]:
    """The words and numbers, in lower case: `annotatorId2` has annotator, id and 2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=Id\b)", " ", heading)
    words = re.findall(r"[^\W\d_]+|\d+", fold(spaced))
    if len(words) == 1 and words[0].removesuffix("id") in _RATER | _PERSON | _ITEM - {words[0]}:
        return [words[0][:-2], "id"] if words[0].endswith("id") else words
    return words


def rater_mark(words: list[str]) -> slice | None:
    """Where the words say which rater, as `coder B` and the end of `fluency_r2` do."""
    for at, (word, after) in enumerate(pairwise(words)):
        is_numbered = after.isdigit() and word in _RATER | _RATER_ABBREVIATIONS
        if is_numbered or (word in _RATER and len(after) == 1):
            return slice(at, at + 2)
    return None


@lru_cache(maxsize=1 << 14)
def hint_of(heading: str) -> Hint:
    words = words_in(heading)
    if len(words) > _LONGEST_NAME:
        return "unknown"  # A question in full, whose words may be about anything.
    has = _with_singulars(words)
    is_id = bool(words) and words[-1] in _ID
    numbers = sum(map(str.isdigit, words))
    if "id" in has and has & _RATER and numbers:
        return "aside"  # `worker_id_2` says who gave the second rating.
    # `rater1_total` is one rater's own total, but `total_r1_r2` is made from two raters'.
    if rater_mark(words) and numbers < 2:
        return "aside" if has & (_ASIDE | {"comment", "name", "time"}) else "one_rater"
    if is_id and has & _RATER:
        return "rater"
    if has & _GOLD and not is_id:
        return "gold"
    # `overall` is a question of its own more often than a mean of the others.
    own = " ".join(word for word in words if word != "overall")
    if has & _COMPUTED or is_named_as_derived(own) or any(summary_in(w) == "sd" for w in words):
        return "derived"
    if has & _ASIDE or ("time" in has and has & (_RATING | _RATER | {"work", "start", "end"})):
        return "aside"
    if has & _GROUP:
        return "group"
    if has & _TEXT and not is_id and not has & _RATING:
        return "text"
    return "one_rater" if rater_mark(words) else _role(words, has, is_id=is_id)


def _role(words: list[str], has: set[str], *, is_id: bool) -> Hint:
    """The hint of a heading that may name an item, a rater or a rating."""
    if any(map(str.isdigit, words)) and words[0] in _QUESTION | _ITEM:
        return "aspect"  # `Q3` and `Clip 3` head the answers to one question.
    if has & _VISIT and not has & _RATING:
        return "unknown" if any(map(str.isdigit, words)) else "visit"
    if (has & _PERSON and not has & _RATING) or words == ["name"] or words == ["your", "name"]:
        return "person"
    if is_id and len(words) > 1:
        if has & (_LABEL - {"topic"}):
            return "rating"
        return "aside" if has & {"assignment", "annotation", "rating", "response"} else "item"
    if has & _RATING:
        return "rating"
    if has & _QUESTION:
        return "question"
    if words and words[-1] in _RATER:
        return "rater"
    if has & _ITEM or is_id:
        return "item"
    return "aspect" if has & _ASPECT or any(map(_ABSTRACT_NOUN.fullmatch, words)) else "unknown"


def points_for_scores(heading: str) -> int:
    """Positive if whole numbers under this heading are likely scores, negative if class codes."""
    has = _with_singulars(words_in(heading))
    if has & _LABEL and not has & _SCORE:
        return -3
    if has & _SCORE or (hint_of(heading) == "aspect" and not has & (_QUESTION | _ITEM)):
        return 2
    return bool(has & {*_SCORER, "r", "j"}) - ("coder" in has)


def _with_singulars(words: list[str]) -> set[str]:
    return {*words, *(word.removesuffix("s") for word in words)}
