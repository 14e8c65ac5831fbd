"""Templates: Python format strings read backwards, for headings, cells and paths alike.

`{name}` takes text, `{name:d}` digits, and `{}` ignores text. A template is one regular expression,
in the syntax that Python and Arrow share.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from reliability_checks.frozen import Frozen
from reliability_checks.text import fold

_TOKEN = re.compile(r"\{\{|\}\}|\{(?P<name>[^\W\d]\w*|)(?P<digits>:d)?\}")
_GLOB = re.compile(r"(?<![^/])\*\*/|\*|\?|\[!?\]?[^\]]*\]|.", re.DOTALL)


class Template(Frozen):
    text: str
    fields: tuple[str, ...]
    """The named fields, folded as column names are. Each is one group of the pattern."""
    pattern: str

    @staticmethod
    def of(text: str) -> Template:
        """Raises `ValueError`, with advice, if the text is no template."""
        if re.search("[{}]", _TOKEN.sub("", text)):
            raise ValueError(
                "Write a field as {name}, {name:d} or {}, and a brace itself as {{ or }}."
            )
        template = _compiled(text.strip(), _literal, ".")
        if len(set(template.fields)) < len(template.fields):
            raise ValueError("Give each field a name of its own, or ignore it with {}.")
        return template

    @staticmethod
    def of_path(text: str) -> Template:
        """Globs keep their meaning, and a field stays within the name of one file or folder."""
        return _compiled(text, _glob, "[^/]")

    def match(self, text: str) -> dict[str, str] | None:
        """Each field's text, if the template matches the whole of `text`."""
        if not (found := re.search(self.pattern, text)):
            return None
        return {name: each.strip() for name, each in zip(self.fields, found.groups(), strict=True)}


def as_glob(path: str) -> str:
    """The path with `*` for each field."""
    marked = _TOKEN.sub(lambda token: token[0][0] if token["name"] is None else "\0", path)
    return re.sub(r"\*?\0[\0*]*", "*", marked)


def _compiled(text: str, literal: Callable[[str], str], character: str) -> Template:
    fields: list[str] = []
    parts, end = [], 0
    for token in _TOKEN.finditer(text):
        parts.append(literal(text[end : token.start()]))
        name, end = token["name"], token.end()
        if name is None:
            parts.append(literal(token[0][0]))
            continue
        following = _TOKEN.match(text, end)
        if token["digits"]:
            takes = "[0-9]+"
        elif following and following["digits"]:
            last = "[^0-9]" if character == "." else "[^/0-9]"
            takes = f"{character}*{last}" if name else f"(?:{character}*{last})?"
        else:
            takes = f"{character}+" if name else f"{character}*"
        parts.append(f"(?P<f{len(fields)}>{takes})" if name else takes)
        fields += [fold(name)] if name else []
    return Template(text, tuple(fields), f"(?is)^{''.join(parts)}{literal(text[end:])}$")


def _literal(text: str) -> str:
    return r"\s+".join(map(re.escape, re.split(r"\s+", text)))


def _glob(text: str) -> str:
    def translated(part: re.Match[str]) -> str:
        # The glob has chosen the files already, so a set such as [a-c] need only take its place.
        if part[0] == "?" or (part[0].startswith("[") and len(part[0]) > 1):
            return "[^/]"
        return {"**/": "(?:.*/)?", "*": "[^/]*"}.get(part[0]) or re.escape(part[0])

    return _GLOB.sub(translated, text.replace("\0", ""))
