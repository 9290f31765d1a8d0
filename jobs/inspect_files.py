"""Show how labelled files read, and what is odd in them."""

import argparse
import json
import sys

from tagmill.jobs.cli import main
from tagmill.jobs.input_options import add_labelled_options, labelled_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="F", help="labelled files, folders or globs")
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    add_labelled_options(parser)


def run(arguments: argparse.Namespace) -> int:
    import msgspec

    from ner_core.labelled.inspection import describe, inspect_files
    from ner_core.labelled.reader import detect_all

    inspection = inspect_files(detect_all(arguments.files, labelled_options(arguments)))
    lines = (
        [json.dumps(msgspec.to_builtins(inspection), indent=2)] if arguments.json else describe(inspection)
    )
    sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)  # UTF-8 whatever the locale
    sys.stdout.buffer.flush()
    return 0


if __name__ == "__main__":
    main("inspect")
