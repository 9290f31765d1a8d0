"""A runner's name and the user's Beam options, checked before anything is read or written."""

import argparse
import difflib
import logging
from collections.abc import Collection, Sequence

from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.runners.runner import PipelineRunner, create_runner

from ner_core.errors import InputError

log = logging.getLogger(__name__)


def choose_runner(name: str) -> PipelineRunner:
    if name == "local":
        return FnApiRunner()  # DirectRunner would download a binary
    try:
        return create_runner(name)
    except (ValueError, ImportError, AttributeError) as error:
        raise InputError(f"--runner {name}: {error}") from error


def is_local(runner: PipelineRunner) -> bool:
    return isinstance(runner, FnApiRunner)


def is_dataflow(runner: PipelineRunner) -> bool:
    return "Dataflow" in type(runner).__name__


def beam_options(
    runner: PipelineRunner, words: Sequence[str], own_options: Collection[str]
) -> PipelineOptions:
    """Beam only logs an option that it does not know, so a mistyped one would silently change the corpus."""
    parser = _beam_parser()
    try:
        _, unknown = parser.parse_known_args(words)
    except argparse.ArgumentError as error:
        raise InputError(str(error)) from error
    # Flink, Spark and the like have options that only their job server knows.
    knows_more = not (is_local(runner) or is_dataflow(runner))
    for previous, word in zip(["", *unknown], unknown, strict=False):
        name = word.split("=")[0]
        if knows_more and not word.startswith("-") and previous.startswith("--") and "=" not in previous:
            continue
        meant = difflib.get_close_matches(name, own_options, n=1, cutoff=0.8)
        if knows_more and word.startswith("--") and not meant:
            log.warning("warning: %s is unknown to Tagmill and to Beam; passing it to the runner", name)
            continue
        meant = meant or difflib.get_close_matches(name, [*own_options, *parser._option_string_actions], n=1)
        remedy = f"did you mean {meant[0]}?" if meant else "see `tagmill build-vocab --help`"
        raise InputError(f"{name} is not an option of build-vocab or of Beam; {remedy}")
    # Workers import all that they run, so they need nothing of the driver's `__main__`.
    return PipelineOptions(["--no_save_main_session", *words])


def _beam_parser() -> argparse.ArgumentParser:
    parsers: list[argparse.ArgumentParser] = []
    PipelineOptions([]).get_all_options(add_extra_args_fn=parsers.append)
    parsers[0].exit_on_error = False
    return parsers[0]
