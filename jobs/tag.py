"""Tag a few texts, or the lines of standard input, and show their entities."""

import argparse
import logging
import os
import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from ner_core.messages import error_at
from tagmill.jobs.cli import main
from tagmill.jobs.model_options import add_model_options, add_rules_option, model_spec
from tagmill.jobs.values import probability

log = logging.getLogger("tagmill.jobs.tag")

_READ_BYTES = 1 << 19


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="*", metavar="TEXT", help="default: each line of standard input")
    add_model_options(parser)
    add_rules_option(parser)
    add("--min-score", type=probability, default=0.0, metavar="P", help="leave out less likely entities")
    add("--html", metavar="OUT", help="also write the highlighted texts as one page")
    add("--json", action="store_true", help="print a line of JSON for each text")


def run(arguments: argparse.Namespace) -> int:
    from ner_core.reports.output import check_outputs, write_output
    from ner_core.reports.terminal import highlighted, json_line
    from ner_core.tagger import Tagger

    check_outputs([arguments.html], arguments.rules)
    texts = [_decoded(os.fsencode(text), f"TEXT {n}") for n, text in enumerate(arguments.texts, start=1)]
    for name in filter(os.path.isfile, texts):
        log.warning("warning: %r is tagged as a text; for the file's lines, pass it on standard input", name)
    tagger = Tagger(model_spec(arguments.model, arguments.map, arguments.rules), "cpu")
    for_page = []
    for block in [texts] if texts else _standard_input():
        for text, entities in zip(block, tagger.tag(block, arguments.min_score), strict=True):
            if arguments.json:
                records = [asdict(e) | {"id": e.id} if arguments.rules else asdict(e) for e in entities]
                line = json_line({"text": text, "entities": records})
            else:
                line = highlighted(text, entities, tagger.labels if _wants_colour() else [])
            sys.stdout.buffer.write(f"{line}\n".encode())  # UTF-8 whatever the locale
            if arguments.html:
                for_page.append((text, entities))
        sys.stdout.buffer.flush()
    if arguments.html:
        from ner_core.reports.pages import tagged_page

        write_output(arguments.html, tagged_page(for_page, tagger.labels, arguments.model))
    return 0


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
