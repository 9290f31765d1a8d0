"""The readable text of Markdown."""

from markdown_it import MarkdownIt

from ner_core.documents.markup.html import Page, parse_html


def parse_markdown(markup: str) -> Page:
    return parse_html(MarkdownIt().render(markup))
