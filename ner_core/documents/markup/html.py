"""The readable text of HTML."""

from typing import NamedTuple

import lxml.html

_BLOCKS = ("p", "div", "li", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6", "br")


class Page(NamedTuple):
    text: str


def parse_html(markup: str) -> Page:
    parser = lxml.html.HTMLParser(encoding="utf-8")
    root = lxml.html.document_fromstring(b"<html>" + markup.encode(), parser)
    for element in list(root.iter("head", "script", "style", "nav")):
        element.drop_tree()
    for element in root.iter(*_BLOCKS):
        element.text = "\u2029" + (element.text or "")
        element.tail = "\u2029" + (element.tail or "")
    blocks = (" ".join(block.split()) for block in root.text_content().split("\u2029"))
    return Page("\n\n".join(filter(None, blocks)))
