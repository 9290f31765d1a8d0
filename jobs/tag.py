"""Tag a few texts, files or lines of standard input, and show their entities."""

import argparse
import logging
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import islice
from typing import TYPE_CHECKING, Any

from ner_core.base.batches import batch_by_size
from ner_core.base.errors import InputError
from ner_core.base.messages import error_at, place
from tagmill.jobs.cli import main
from tagmill.jobs.model_options import add_language_option, add_model_options, add_rules_option, chosen_model
from tagmill.jobs.page_option import add_page_option
from tagmill.jobs.values import probability

if TYPE_CHECKING:
    from ner_core.data.documents.stream import DocumentStream
    from ner_core.text.languages import Language

log = logging.getLogger("tagmill.jobs.tag")

_READ_BYTES = 1 << 19
_BLOCK_DOCUMENTS = 32
_LITTLE_BYTES = 500  # of text; for no more than this, compiling all the kernels would not repay its time


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="*", metavar="TEXT", help="default: each line of standard input")
    parser.add_argument(
        "--input",
        nargs="+",
        action="extend",
        default=[],
        metavar="F",
        help="tag the documents in these files, folders or globs instead",
    )
    add_page_option(parser)
    add_model_options(parser)
    add_rules_option(parser)
    add_language_option(parser)
    add("--min-score", type=probability, default=0.0, metavar="P", help="leave out less likely entities")
    add("--html", metavar="OUT", help="also write the highlighted texts as one page")
    add("--json", action="store_true", help="print a line of JSON for each text")


def run(arguments: argparse.Namespace) -> int:
    from ner_core.inference.language_warnings import warn_of_languages
    from ner_core.inference.predictors.router import predict_in
    from ner_core.kernels.interpreter import little_work
    from ner_core.text.detection import detect_languages
    from ner_core.workflows.reports.output import check_outputs, write_output
    from ner_core.workflows.reports.terminal import highlighted, json_line

    if arguments.texts and arguments.input:
        raise InputError("give either texts or --input, not both")
    spec = chosen_model(arguments)
    documents = _documents(arguments.input, spec.locations(), arguments.page) if arguments.input else None
    check_outputs([arguments.html], [*spec.locations(), *(documents.store.files if documents else ())])
    texts = [_decoded(os.fsencode(text), f"TEXT {n}") for n, text in enumerate(arguments.texts, start=1)]
    for name in filter(os.path.isfile, texts):
        log.warning("warning: %r is tagged as a text; for the file, use --input or standard input", name)
    predictor = spec.load()
    counts: Counter[Language] = Counter()
    for_page = []
    size = 0
    for block in _blocks(texts, documents):
        block_texts = [text for _, text in block]
        languages = detect_languages(block_texts, spec.language)
        counts.update(languages)
        size += sum(len(text.encode()) + 1 for text in block_texts)
        with little_work(size <= _LITTLE_BYTES):
            found = predict_in(predictor, block_texts, languages, arguments.min_score).to_entities()
        lines = []
        for (identifier, text), entities in zip(block, found, strict=True):
            if arguments.json:
                records = list(map(asdict, entities))
                ids = {"id": identifier} if documents else {}
                line = json_line(ids | {"text": text, "entities": records})
            else:
                line = highlighted(text, entities, predictor.labels if _wants_colour() else [])
                line = f"==> {place(identifier)} <==\n{line}" if documents else line
            lines.append(f"{line}\n")
            if arguments.html:
                for_page.append((text, entities))
        _print("".join(lines), has_page=bool(arguments.html))
    warn_of_languages(spec, counts, "documents" if documents else "texts")
    if arguments.html:
        from ner_core.workflows.reports.pages import tagged_page

        write_output(arguments.html, tagged_page(for_page, arguments.model))
    return documents.exit_status if documents else 0


def _print(text: str, has_page: bool) -> None:
    """Print in UTF-8, whatever the locale. A page is still wanted after `| head` has seen enough."""
    try:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        if not has_page:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _documents(inputs: list[str], own_folders: Iterable[str], page: str) -> "DocumentStream":
    from ner_core.data.documents.document import DocumentOptions
    from ner_core.data.documents.store import list_store
    from ner_core.data.documents.stream import DocumentStream

    return DocumentStream(list_store(inputs, own_folders), DocumentOptions(page=page))


def _blocks(texts: list[str], documents: "DocumentStream | None") -> Iterator[list[tuple[str, str]]]:
    """Yield lists of (id, text) to tag together. Only a file's documents have ids."""
    if documents is None:
        for block in [texts] if texts else _standard_input():
            yield [("", text) for text in block]
        return
    remaining = iter(documents)
    while some := list(islice(remaining, _BLOCK_DOCUMENTS)):
        pairs = ((document.id, document.text) for document in some)
        yield from batch_by_size(pairs, lambda pair: len(pair[1]), _READ_BYTES)


def _wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _standard_input() -> Iterator[list[str]]:
    """Yield the lines that have arrived, in blocks: large ones from a file, and each typed line by itself."""
    if sys.stdin.isatty():
        log.info("Type a text on each line; Ctrl-D ends.")
    stream: Any = sys.stdin.buffer
    count = 0
    while block := stream.read1(_READ_BYTES):
        if not block.endswith(b"\n"):
            block += stream.readline()
        lines = enumerate(block.removesuffix(b"\n").split(b"\n"), start=count + 1)
        texts = [_decoded(line.removesuffix(b"\r"), f"<stdin>:{number}") for number, line in lines]
        count += len(texts)
        yield texts


def _decoded(text: bytes, place: str) -> str:
    try:
        return text.decode()
    except UnicodeDecodeError:
        raise error_at(place, None, "not UTF-8; convert it first, with iconv for instance") from None


if __name__ == "__main__":
    main("tag")
