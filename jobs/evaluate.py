"""Score a model on labelled files, or compare two: entity-level precision, recall and F1."""

import argparse
import logging
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from ner_core.base.errors import InputError
from ner_core.base.messages import listed, printable
from ner_core.model.names import DEFAULT_MODEL, parse_name, ready_model_for
from tagmill.jobs.cli import main
from tagmill.jobs.input_options import add_labelled_options, labelled_options
from tagmill.jobs.model_options import add_language_option, add_model_options, add_rules_option, model_spec
from tagmill.jobs.values import add_files_option

if TYPE_CHECKING:
    from ner_core.inference.registry import ModelSpec

log = logging.getLogger("tagmill.jobs.evaluate")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_model_options(parser, compares=True)
    add_language_option(parser)
    add_rules_option(parser)
    add_files_option(parser, "--input", "labelled files, folders or globs", required=True)
    add(
        "--corpus",
        action="append",
        default=[],
        help="the corpus that the model was trained on, if it has moved or this is another machine",
    )
    add("--raw", action="store_true", help="tag whole documents as untokenised text; score character spans")
    add("--predictions", metavar="OUT", help="write `token gold predicted` lines, which conlleval reads")
    add("--html", metavar="OUT", help="write a report of the scores and errors, as one page")
    add("--json", action="store_true", help="print the scores as JSON")
    add_labelled_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from ner_core.data.corpus.layout import Corpus
    from ner_core.data.labelled.reader import detect_all
    from ner_core.evaluation.caveats import caveats
    from ner_core.evaluation.comparison import compare
    from ner_core.evaluation.evaluation import evaluate, read_files
    from ner_core.evaluation.routing import sentence_languages
    from ner_core.evaluation.training_corpora import seen_by
    from ner_core.inference.language_warnings import warn_of_languages
    from ner_core.inference.predictors.router import for_language
    from ner_core.io.files.listing import list_files
    from ner_core.workflows.reports.output import check_outputs, write_output
    from ner_core.workflows.reports.terminal import comparison_report, json_line, score_report

    inputs = [file.uri for file in list_files(arguments.input)]
    check_outputs(
        [arguments.predictions, arguments.html], [*inputs, *filter(None, [*arguments.rules, arguments.types])]
    )
    names = arguments.model or [DEFAULT_MODEL]
    if len(names) > 2:
        raise InputError(f"--model was given {len(names)} times; give it once, or twice to compare two")
    corpora = [Corpus.open(uri) for uri in arguments.corpus]
    specs = _specs(names, arguments)
    predictors = [spec.load() for spec in specs]
    # A teacher has no unit of its own.
    by_word = any(predictor.model and predictor.text.unit == "word" for predictor in predictors)
    files = read_files(detect_all(arguments.input, replace(labelled_options(arguments), by_word=by_word)))

    evaluations = [evaluate(predictor, files, arguments.raw) for predictor in predictors]
    languages = Counter(
        language
        for sentences in files.values()
        for language in sentence_languages(sentences, arguments.language)
    )
    main_language, _ = languages.most_common(1)[0]
    main_models = [for_language(predictor, main_language) for predictor in predictors]
    for spec, predictor, evaluation in zip(specs, main_models, evaluations, strict=True):
        evaluation.seen = seen_by(
            ready_model_for(main_language.code) if spec.is_router else spec.name, corpora
        )
        for warning in caveats(predictor, files, evaluation):
            log.warning("warning: %s%s", f"{printable(spec.name)}: " if len(names) > 1 else "", warning)
        warn_of_languages(spec, languages, "sentences")

    # With two models, all that one would give is given for the second.
    evaluation = evaluations[-1]
    comparison = compare(*evaluations) if len(names) > 1 else None
    if arguments.predictions:
        write_output(arguments.predictions, "".join(evaluation.predictions()))
    if arguments.html:
        from ner_core.workflows.reports.evaluation_page import comparison_page, evaluation_page

        if comparison:
            page = comparison_page(comparison, evaluation, predictors[-1], *names)
        else:
            page = evaluation_page(evaluation, predictors[-1], *names)
        write_output(arguments.html, page)
    if arguments.json:
        print(json_line(evaluation.scores | (comparison.to_json() if comparison else {})))
    elif comparison:
        print(comparison_report(comparison, *names))
    else:
        print(score_report(evaluation.scores))
    return 0


def _specs(names: list[str], arguments: argparse.Namespace) -> list["ModelSpec"]:
    """The models. Of two, each takes `--types` and the entries of `--map` that fit it."""
    is_described = [parse_name(name)[0] == "openai" for name in names]
    types = [arguments.types if own or not any(is_described) else None for own in is_described]
    maps = [arguments.map] * len(names)
    if len(names) > 1 and arguments.map:
        plain = (
            model_spec(name, [], arguments.rules, types=own) for name, own in zip(names, types, strict=True)
        )
        labels = [spec.describe().labels for spec in plain]  # a function's are unknown
        maps = [[(old, new) for old, new in arguments.map if old in own or not own] for own in labels]
        if unused := [pair[0] for pair in arguments.map if not any(pair in pairs for pairs in maps)]:
            known = sorted({label for own in labels for label in own})
            raise InputError(f"--map: neither model has a label {listed(unused)}; they have {listed(known)}")
    return [
        model_spec(name, pairs, arguments.rules, arguments.float32, own, arguments.language)
        for name, pairs, own in zip(names, maps, types, strict=True)
    ]


if __name__ == "__main__":
    main("evaluate")
