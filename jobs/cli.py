"""The `tagmill` command: picks a job, and turns its failures into one message and an exit status."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from ner_core.errors import InputError, JobError
from tagmill import __version__

# A job module has `add_arguments(parser)` and `run(arguments) -> exit status`. It imports anything
# heavy inside `run`, so that `--help` is instant.
COMMANDS = {
    "demo": "tagmill.jobs.demo",
    "build-vocab": "tagmill.jobs.build_vocab",
    "train": "tagmill.jobs.train",
    "evaluate": "tagmill.jobs.evaluate",
    "annotate": "tagmill.jobs.annotate",
    "tag": "tagmill.jobs.tag",
    "inspect": "tagmill.jobs.inspect_files",
    "convert": "tagmill.jobs.convert",
}


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tagmill", description="Train small named-entity taggers and run them over document stores."
    )
    parser.add_argument("--version", action="version", version=f"tagmill {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    asked = [words[0]] if words and words[0] in COMMANDS else COMMANDS
    for name in asked:
        job = import_module(COMMANDS[name])
        # No abbreviations: a later option could make one ambiguous, and break a script that used it.
        command = commands.add_parser(name, help=job.__doc__, description=job.__doc__, allow_abbrev=False)
        command.set_defaults(run=job.run, parser=command)
        job.add_arguments(command)
    arguments, unknown = parser.parse_known_args(words)
    if "engine_options" in arguments:
        arguments.engine_options = unknown
    elif unknown:
        arguments.parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    return arguments


def run(words: Sequence[str]) -> int:
    arguments = parse(words)
    try:
        return int(arguments.run(arguments))
    except BrokenPipeError:  # `| head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, JobError, OSError) as error:
        print(f"tagmill: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("tagmill: interrupted", file=sys.stderr)
        return 1


def main(*command: str) -> NoReturn:
    """Run as a program. A job's own script passes the name of its command."""
    # A descriptor of our own, since the usual one leads to a log file while an engine runs.
    sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(message)s"))
    for package in ("ner_core", "tagmill"):
        logger = logging.getLogger(package)
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False
    sys.exit(run([*command, *sys.argv[1:]]))


if __name__ == "__main__":
    main()
