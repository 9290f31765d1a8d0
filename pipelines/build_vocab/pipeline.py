"""The two stages joined into one Beam job, which ends by writing the manifest."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions, TestOptions
from apache_beam.runners.runner import PipelineRunner

from ner_core import storage
from ner_core.corpus import folder
from ner_core.corpus.cleanup import CleanedSlice
from ner_core.corpus.counting import Counts
from ner_core.corpus.finishing import finish
from ner_core.corpus.layout import Corpus
from ner_core.corpus.plan import CorpusConfig, Slice
from ner_core.errors import InputError, JobError
from tagmill.pipelines.build_vocab.cleanup import Cleanup
from tagmill.pipelines.build_vocab.options import is_dataflow, is_local
from tagmill.pipelines.build_vocab.refusals import stored_refusal, storing_refusal
from tagmill.pipelines.build_vocab.remote import staging_our_code
from tagmill.pipelines.build_vocab.vocabulary import CountVocabularies
from tagmill.pipelines.logs import engine_log

log = logging.getLogger(__name__)


@storage.failures_as_os_errors()
def build_corpus(
    slices: Sequence[Slice], recipe: CorpusConfig, runner: PipelineRunner, options: PipelineOptions
) -> Corpus | None:
    """Run the job. There is no corpus to return after `--dry_run` or `--no_wait_until_finish`."""
    inputs = {piece.layout.uri for piece in slices}
    earlier = folder.earlier_files(recipe.output, inputs)
    staging = nullcontext() if is_local(runner) else staging_our_code(options, [*inputs, recipe.output])
    with engine_log("build-vocab") as log_path, staging:
        pipeline = _assemble(slices, recipe, runner, options)
        if options.view_as(TestOptions).dry_run:
            if is_dataflow(runner):  # other runners ignore the option, and would run
                with _as_job_error(log_path):
                    pipeline.run()
            log.info("Dry run: the job was checked, and nothing was written")
            return None
        folder.start_afresh(recipe.output, earlier)
        log.info("Building the corpus; Beam's log is %s", log_path)
        try:
            with _as_job_error(log_path):
                return Corpus.open(recipe.output) if _run(pipeline) else None
        except JobError as error:
            if message := stored_refusal(recipe.output):
                raise InputError(message) from error
            raise


def _assemble(
    slices: Sequence[Slice], recipe: CorpusConfig, runner: PipelineRunner, options: PipelineOptions
) -> beam.Pipeline:
    try:
        pipeline = beam.Pipeline(runner, options)
    except ValueError as error:
        raise InputError(" ".join(str(error).split())) from error
    cleaned = pipeline | "Slices" >> beam.Create(slices, reshuffle=False) | Cleanup(recipe)
    counted = cleaned | CountVocabularies(recipe)
    # Side inputs are complete before they are read, so this runs after every part is written.
    everything = beam.pvalue.AsIter(cleaned), beam.pvalue.AsIter(counted)
    _ = pipeline | "Once" >> beam.Create([recipe]) | "Finish" >> beam.Map(_finish, *everything)
    return pipeline


def _finish(
    recipe: CorpusConfig, cleaned: Iterable[CleanedSlice], counted: Iterable[tuple[str, Counts]]
) -> None:
    with storing_refusal(recipe.output):
        finish(recipe, cleaned, counted)


def _run(pipeline: beam.Pipeline) -> bool:
    """Whether the job ran to its end, rather than being left running."""
    result = pipeline.run()
    if is_dataflow(pipeline.runner):
        log.info("Submitted Dataflow job %s, which goes on if this command is stopped", result.job_id())
    if pipeline.options.view_as(StandardOptions).no_wait_until_finish and not is_local(pipeline.runner):
        log.info("Not waiting. The corpus is whole once it has its manifest")
        return False
    result.wait_until_finish()
    return True


@contextmanager
def _as_job_error(log_path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        logging.getLogger("apache_beam").exception("The job failed")
        # A worker's traceback ends with its cause. A cancelled Dataflow job has none but its state.
        message = str(error).strip().removesuffix(", Error:\nNone") or repr(error)
        raise JobError(f"the Beam job failed: {message.splitlines()[-1]}; see {log_path}") from error
