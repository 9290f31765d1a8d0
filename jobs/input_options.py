"""The options that say how input is read, shared by the commands that read it."""

import argparse

from ner_core.documents.document import DocumentOptions
from ner_core.labelled.layout import FORMATS, SCHEMES, ReadOptions


def add_files_option(parser: argparse.ArgumentParser, name: str, text: str, required: bool = False) -> None:
    """Add an option that takes several files, folders or globs, and may be repeated."""
    add = parser.add_argument
    add(name, nargs="+", action="extend", default=[], required=required, metavar="F", help=text)


def add_labelled_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "reading labelled files", "Each is worked out from the file unless given."
    )
    add = group.add_argument
    add("--input-format", choices=FORMATS, type=str.lower, help="the kind of file")
    add("--input-scheme", choices=SCHEMES, type=str.lower, help="the scheme of the file's tags")
    column = "a name, or a number counted from 1"
    add("--token-column", metavar="COLUMN", help=f"where the tokens or the text are: {column}")
    add("--tag-column", metavar="COLUMN", help=f"where the tags or the spans are: {column}")
    add("--sentence-column", metavar="COLUMN", help=f"where a table numbers sentences: {column}")
    add("--tag-names", metavar="O,B-PER,…", help="what the tags 0, 1, … mean, in a file that does not say")
    add("--skip-bad-records", action="store_true", help="count a faulty record or sentence, and read on")
    _add_encoding(group)


def labelled_options(arguments: argparse.Namespace) -> ReadOptions:
    """The values of the options that `add_labelled_options` added."""
    return ReadOptions(
        encoding=arguments.encoding,
        format=arguments.input_format,
        scheme=arguments.input_scheme,
        token_column=arguments.token_column,
        tag_column=arguments.tag_column,
        sentence_column=arguments.sentence_column,
        tag_names=tuple(arguments.tag_names.split(",")) if arguments.tag_names else (),
        skip_bad_records=arguments.skip_bad_records,
    )


def add_text_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add the options that find a document's text, and return their group."""
    group = parser.add_argument_group("reading documents")
    add = group.add_argument
    add("--text-column", default="text", metavar="COLUMN", help="a name or a dotted path (default: text)")
    add(
        "--quoting",
        default="auto",
        choices=("auto", "none"),
        type=str.lower,
        help="none: quotes in CSV and TSV files are text, and each line is a row (default: auto)",
    )
    return group


def add_document_options(parser: argparse.ArgumentParser) -> None:
    group = add_text_options(parser)
    add = group.add_argument
    add(
        "--id-column",
        metavar="COLUMN",
        help="default: id where there is one, otherwise the file and position",
    )
    add(
        "--keep",
        action="append",
        default=[],
        metavar="COLUMN",
        help="copy this column to the output; repeatable",
    )
    _add_encoding(group)


def document_options(arguments: argparse.Namespace) -> DocumentOptions:
    """The values of the options that `add_document_options` added."""
    return DocumentOptions(
        text_column=arguments.text_column,
        id_column=arguments.id_column,
        keep=tuple(dict.fromkeys(arguments.keep)),
        encoding=arguments.encoding,
        quoting=arguments.quoting,
    )


def _add_encoding(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--encoding", default="utf-8", help="such as cp1252, gb18030 or utf-16 (default: utf-8)"
    )
