"""Tag the new and changed documents of a store, into Parquet."""

import argparse
import logging
from collections.abc import Generator
from typing import TYPE_CHECKING

from jobs.cli import main
from jobs.input_options import add_document_options, document_options
from jobs.values import positive_number, probability

if TYPE_CHECKING:
    from ner_core.annotation.plan import Plan
    from ner_core.annotation.record import FileCounts, RunRecord
    from ner_core.annotation.worker import Orders, Report, Task

logger = logging.getLogger("jobs.annotate")

_FAILURES_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", required=True, help="a model folder")
    add("--input", required=True, nargs="+", action="extend", metavar="STORE", help="files, folders or globs")
    add("--output", required=True, metavar="OUT", help="a new folder, or that of an earlier run")
    add_document_options(parser)
    add("--min-score", type=probability, default=0.0, metavar="P", help="leave out less likely entities")
    add("--workers", type=positive_number, metavar="N", help="default: the whole cluster, growing with it")
    add("--gpu", action="store_true", help="tag on one GPU per worker")
    add("--prune", action="store_true", help="remove the rows of files that have left the store")
    add("--dry-run", action="store_true", help="say what would be done, and change nothing")
    add(
        "--max-rejected",
        type=count_or_percentage,
        default="1%",
        metavar="N|P%",
        help="exit with status 3 when more records are rejected (default: 1%% of those read)",
    )
    add("--json", action="store_true", help="print the record of the run as JSON")


def count_or_percentage(text: str) -> int | float:
    if text.isdigit():
        return int(text)
    if text.endswith("%") and 0 <= float(text[:-1]) <= 100:
        return float(text[:-1]) / 100
    raise argparse.ArgumentTypeError("give a number of records, such as 50, or a percentage, such as 2%")


def run(arguments: argparse.Namespace) -> int:
    from ner_core.annotation.run import Job, annotate, preview

    def engine(orders: "Orders", tasks: "list[Task]") -> "Generator[Report, None, None]":
        from pipelines.annotate import tag_on_ray  # only now: a run with nothing to do needs no Ray

        return tag_on_ray(orders, tasks, arguments.input, arguments.workers, arguments.gpu)

    job = Job(
        model=arguments.model,
        inputs=arguments.input,
        output=arguments.output,
        options=document_options(arguments),
        min_score=arguments.min_score,
        prune=arguments.prune,
        max_rejected=arguments.max_rejected,
    )
    if arguments.dry_run:
        _print_plan(preview(job), arguments)
        return 0
    record = annotate(job, engine)
    _print_record(record, arguments)
    return record.exit_status


def _print_plan(plan: "Plan", arguments: argparse.Namespace) -> None:
    for warning in plan.warnings(arguments.prune):
        logger.warning("warning: %s", warning)
    actions = {
        "tag": plan.new,
        "replace": plan.changed,
        "finish": plan.unfinished,
        "prune": plan.removed if arguments.prune else [],
    }
    if arguments.json:
        _print_json({"files": plan.counts(), **actions})
        return
    for action, uris in actions.items():
        for uri in uris:
            print(f"would {action} {uri}")
    print(f"Files      {_describe(plan.counts())}")


def _print_record(record: "RunRecord", arguments: argparse.Namespace) -> None:
    for warning in record.warnings:
        logger.warning("warning: %s", warning)
    for reason in list(record.failed_files.values())[:_FAILURES_SHOWN]:
        logger.error("failed: %s", reason)
    if arguments.json:
        _print_json(record)
        return
    print(
        f"Files      {_describe(record.files)}{' and pruned' * (record.pruned and record.files.removed > 0)}"
    )
    if record.failed_files:
        print(f"Failed     {len(record.failed_files):,} of them, which the next run tries again")
    where = f" (see {record.output}/_rejects)" if record.documents_rejected else ""
    print(
        f"Documents  {record.documents_tagged:,} tagged, {record.documents_skipped:,} skipped as done, "
        f"{record.documents_rejected:,} rejected{where}"
    )
    if record.documents_tagged:
        print(f"Entities   {', '.join(f'{n:,} {label}' for label, n in record.entities.items()) or 'none'}")
        print(
            f"Tokens     {record.tokens:,} in {record.seconds:.1f} s, {record.tokens_per_second:,} a second"
        )
    print(f"Parts      {len(record.parts_added):,} added, {len(record.parts_removed):,} removed")
    print(f"Record     {record.output}/_runs/{record.run_id}.json")


def _describe(files: "FileCounts") -> str:
    kinds = ("new", "changed", "unfinished", "unchanged", "ignored", "removed")
    return ", ".join(f"{getattr(files, kind):,} {kind}" for kind in kinds if getattr(files, kind))


def _print_json(value: object) -> None:
    import msgspec

    print(msgspec.json.format(msgspec.json.encode(value).decode()))


if __name__ == "__main__":
    main("annotate")
