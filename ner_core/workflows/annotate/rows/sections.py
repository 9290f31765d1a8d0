"""Documents with several text columns. Each *section*, a column's text, is tagged as a text of its own."""

from collections.abc import Sequence
from operator import attrgetter

import numpy as np
import pyarrow as pa

from ner_core.data.documents.document import Document
from ner_core.text.detection import detect_languages, languages_of_parts
from ner_core.text.languages import Language
from ner_core.workflows.annotate.stored.columns import ENTITY

_UNNAMED = ((None, ""),)  # stands for the one section of a document with one text column


def section_texts(documents: Sequence[Document]) -> list[str]:
    """The texts to tag, in order. A document with one text column gives one."""
    texts = []
    for document in documents:
        if document.sections:
            texts += [text for _, text in document.sections]
        else:
            texts.append(document.text)
    return texts


def languages_of(documents: Sequence[Document], given: str | None) -> tuple[list[Language], list[Language]]:
    """The language of each document, and of each of the `section_texts`. `given` is `--language`."""
    languages = detect_languages([document.text for document in documents], given)
    if not _have_sections(documents):
        return languages, languages
    of_sections = []
    for document, language in zip(documents, languages, strict=True):
        texts = section_texts([document])
        of_sections += [language] * len(texts) if given else languages_of_parts(texts, language)
    return languages, of_sections


def join_sections(entities: pa.ListArray, documents: Sequence[Document]) -> pa.ListArray:
    """Turn a list of entities per section into one per document, with each entity's `column`, if any."""
    flat = entities.flatten()
    if _have_sections(documents):
        sections = [document.sections or _UNNAMED for document in documents]
        names = pa.array([column for each in sections for column, _ in each], pa.string())
        columns = names.take(entities.value_parent_indices())
        offsets = entities.offsets.take(np.cumsum([0, *map(len, sections)]))
    else:
        columns = pa.nulls(len(flat), pa.string())
        offsets = entities.offsets
    named = pa.StructArray.from_arrays([*flat.flatten(), columns], fields=list(ENTITY))
    return pa.ListArray.from_arrays(offsets, named)


def _have_sections(documents: Sequence[Document]) -> bool:
    return any(map(attrgetter("sections"), documents))
