"""HIPE's TSV of historical newspapers, where a flag in the last column ends a sentence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ner_core.labelled import names
from ner_core.labelled.detect.records import detect_conventions
from ner_core.labelled.diagnostics import LineError, Report
from ner_core.labelled.examples import TaggedTokens
from ner_core.labelled.formats.base import LabelledFile
from ner_core.labelled.formats.blocks import Block, BlockLayout, TextLine
from ner_core.labelled.layout import Layout
from ner_core.messages import located, quoted

NAMES: tuple[str, ...] = ("hipe", "conll")

_WIDTH = 10
_FLAGS = ("EndOfSentence", "PySBDSegment")
_HEADER = re.compile(r"(?:# ?global\.columns ?= ?)?(TOKEN\s+(?:NE\b|NER|TAG|LABEL).*)", re.IGNORECASE)
_FLAGGED_ROW = re.compile(rf"^[^\t\n]+\t(O|[BI]-\S+)\t.*\b({'|'.join(_FLAGS)})\b", re.MULTILINE)
_SENTENCE_END = re.compile(rf"[\t|]({'|'.join(_FLAGS)})\b")
_TAG = re.compile(r"[O_-]|[BIES]-.+", re.IGNORECASE)
_DOCUMENT = re.compile(r"# ?(\w+:)?document_id\b")


@dataclass(frozen=True, kw_only=True)
class HipeLayout(BlockLayout):
    title = "HIPE columns"
    token: int
    tag: int

    def describe(self) -> str:
        columns = f"tokens in column {self.token + 1}, tags in column {self.tag + 1}"
        return f"{self.title}, {columns}, {self.tags.describe()}"

    def starts_block(self, line: TextLine, previous: TextLine) -> bool:
        if _is_comment(previous.text):
            return False
        if line.number > previous.number + 1 or _DOCUMENT.match(line.text):
            return True
        # The flags come from a sentence splitter, which can cut a name at its initial.
        cells = line.text.split("\t")
        is_inside_entity = len(cells) > self.tag and cells[self.tag].startswith("I-")
        return bool(_SENTENCE_END.search(previous.text)) and not is_inside_entity

    def parse(self, block: Block, report: Report) -> Iterator[TaggedTokens]:
        tokens = []
        tags = []
        for number, text in block:
            if _is_comment(text):
                continue
            cells = text.split("\t")
            if len(cells) <= max(self.token, self.tag) or not _TAG.fullmatch(cells[self.tag].strip()):
                raise LineError(
                    f"{quoted(text)} has no tag in column {self.tag + 1}; write O, or a tag such as B-loc",
                    number,
                )
            tokens.append(cells[self.token].strip(" ") or cells[self.token][:1])
            tags.append(cells[self.tag])
        if tokens:
            yield TaggedTokens(
                tokens, tags, starts_document=any(_DOCUMENT.match(line.text) for line in block)
            )


def detect(file: LabelledFile) -> Layout | None:
    """Recognise the header, or else a row with a flag. The entities are the coarse, literal ones."""
    header = next(filter(None, map(_HEADER.match, file.head.split("\n", 50)[:50])), None)
    columns = header[1].split() if header else []
    is_named = names.any_in(columns, ["necoarselit"]) and "\t" in file.head
    has_flags = any(flag in file.head for flag in _FLAGS) and _FLAGGED_ROW.search(file.head)
    if not (is_named or has_flags):
        return None
    options = file.options
    width = len(columns) or _WIDTH
    with located(file.uri, 1):
        token = names.named_column(options.token_column or "1", "--token-column", columns, width)
        tag = names.named_column(
            options.tag_column or ("NE-COARSE-LIT" if is_named else "2"), "--tag-column", columns, width
        )
    return detect_conventions(
        HipeLayout(uri=file.uri, format="hipe", encoding=options.encoding, token=token, tag=tag), options
    )


def _is_comment(text: str) -> bool:
    """Whether it is a comment or a header. A token # has tabs after it."""
    return (text[0] == "#" and "\t" not in text.rstrip()) or bool(_HEADER.match(text))
