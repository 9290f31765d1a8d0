"""Catching a wrong reading option from a few files, before anything is written."""

from contextlib import suppress

from ner_core.annotation.plan import Plan, first_few
from ner_core.documents import reader
from ner_core.documents.document import DocumentOptions
from ner_core.documents.formats.registry import format_of
from ner_core.errors import InputError
from ner_core.messages import quoted

_SAMPLE_FILES = 10


def check_columns(plan: Plan, options: DocumentOptions) -> None:
    """Raise if none of about ten pending files can be read, or if none has one of the optional columns.

    One unreadable file among readable ones only fails by itself, later.
    """
    uris = [uri for uri in plan.pending if plan.files[uri].size]
    tables = [uri for uri in uris if format_of(uri, options.format).has_columns]
    names_columns = options.named_columns() != DocumentOptions().named_columns()
    _require_one_readable(_spread(tables if tables and names_columns else uris), options)
    if uris:
        others = sorted(plan.files.keys() - set(tables))
        _require_optional_columns([*_spread(tables), *_spread(others)], options)


def _spread(uris: list[str]) -> list[str]:
    return uris[:: max(1, len(uris) // _SAMPLE_FILES)]


def _require_one_readable(uris: list[str], options: DocumentOptions) -> None:
    errors = []
    for uri in uris:
        try:
            reader.check(uri, options)
            return
        except InputError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def _require_optional_columns(uris: list[str], options: DocumentOptions) -> None:
    unseen = options.optional_columns()
    for uri in uris:
        if not unseen:
            return
        with suppress(InputError):
            found = reader.check(uri, options)
            unseen = [(name, option) for name, option in unseen if name not in found]
    if unseen:
        name, option = unseen[0]
        raise InputError(
            f"{option} {quoted(name)}: there is no such column at the start of {first_few(uris)}; check its "
            "name, or start with --input naming a file that has it"
        )
