"""Running a check with reports, and reading what they say."""

import csv
import io
from html.parser import HTMLParser

from tests.command import cli, write_gate


class Page(HTMLParser):
    """An HTML report's words, tags and attributes."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.attributes, self._words = html, [], [], []
        self.feed(html)
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += [(tag, *each) for each in attributes]

    def handle_data(self, data):
        if self.lasttag not in ("style", "title"):
            self._words.append(data)

    def values(self, name, tag=None):
        return [v for t, n, v in self.attributes if n == name and tag in (None, t)]


def parsed(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def reported(folder, content, dataset=None, *flags, **check):
    """The exit code, the page and the re-label list's rows, from the real command."""
    config = write_gate(folder, content, dataset, **check)
    done = cli("run", config, "--report", "r.html", "--report", "r.csv", *flags, cwd=folder)
    assert not done.stderr
    html, redo = ((folder / name).read_bytes().decode() for name in ("r.html", "r.csv"))
    return done.returncode, Page(html), parsed(redo)
