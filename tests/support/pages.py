"""Parses an HTML report, or a Markdown report once it is rendered as HTML."""

from html.parser import HTMLParser

from markdown_it import MarkdownIt

VOID = {"meta"}


class Page(HTMLParser):
    """Requires that the tags balance. `texts` has each text with the elements around it."""

    def __init__(self, html):
        super().__init__()
        self.open, self.tags, self.attributes, self.texts = [], set(), set(), []
        self.feed(html)
        assert self.open == []

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= set(attributes)
        if tag not in VOID:
            self.open.append((tag, dict(attributes).get("class") or ""))

    def handle_endtag(self, tag):
        assert self.open.pop()[0] == tag

    def handle_data(self, data):
        self.texts.append(
            (data, [word for tag, kind in self.open for word in (tag, *kind.split())])
        )

    def text(self, inside=None, outside=()):
        """The text within `inside` and within none of `outside`. Each is a tag or a class."""
        return "".join(
            text
            for text, around in self.texts
            if inside in (None, *around) and not {*outside} & {*around}
        )


def from_markdown(text):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))
