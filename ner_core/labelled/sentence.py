"""What every reader of labelled files yields."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Sentence:
    tokens: list[str]  # as written, never empty
    tags: list[str]  # well-formed IOB2
    position: int = 0  # byte offset or row in its file
    starts_document: bool = False
    text: str | None = None  # the untokenised sentence, where the file has it
    line: int = field(default=0, compare=False)  # 0 in a range that starts mid-file, where it takes counting
