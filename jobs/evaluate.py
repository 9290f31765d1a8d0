"""Score a model on labelled files: entity-level precision, recall and F1."""

import argparse

from tagmill.jobs.cli import main
from tagmill.jobs.input_options import add_files_option, add_labelled_options, labelled_options
from tagmill.jobs.model_options import add_model_options, model_spec


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_model_options(parser)
    add_files_option(parser, "--input", "labelled files, folders or globs", required=True)
    add("--raw", action="store_true", help="tag whole documents as untokenised text; score character spans")
    add("--predictions", metavar="OUT", help="write `token gold predicted` lines, which conlleval reads")
    add("--html", metavar="OUT", help="write a report of the scores and errors, as one page")
    add("--json", action="store_true", help="print the scores as JSON")
    add_labelled_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from ner_core.labelled.reader import detect_all
    from ner_core.reports.output import check_outputs, write_output
    from ner_core.reports.terminal import json_line, score_table
    from ner_core.scoring.evaluation import evaluate

    layouts = detect_all(arguments.input, labelled_options(arguments))
    check_outputs([arguments.predictions, arguments.html], [layout.uri for layout in layouts])

    predictor = model_spec(arguments.model, arguments.map).load()
    evaluation = evaluate(predictor, layouts, arguments.raw)
    if arguments.predictions:
        write_output(arguments.predictions, "".join(evaluation.predictions()))
    if arguments.html:
        from ner_core.reports.evaluation_page import evaluation_page

        write_output(arguments.html, evaluation_page(evaluation, predictor, arguments.model))
    scores = evaluation.scores()
    if arguments.json:
        print(json_line(scores))
    else:
        print(f"{score_table(scores)}\n\nExpected calibration error: {scores['ece']:.3f}")
    return 0


if __name__ == "__main__":
    main("evaluate")
