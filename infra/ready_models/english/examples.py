"""What the later stages learn from: several rounds over the labelled text, each altered in its own way."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random

from ..texts import Labelled
from .layouts import Layouts
from .letter_case import chat_case, lower_case, shouted, title_case
from .mentions import Mentions

Cases = dict[Callable[[Labelled, Random], Labelled], float]  # the share of the passages that each alters

_OLD_SHARE = 0.5  # of the passages that the first stage has learnt, in each round
_SURE_PASSAGES = 14_000  # in each round
_LAYOUTS = 14_000
_SWAPPED_SHARE = 0.12
_TEACHERS_CASES: Cases = {title_case: 0.06, lower_case: 0.06, chat_case: 0.03, shouted: 0.02}
# As they are written, passages that the student is sure of have little to teach it.
_SURE_CASES: Cases = {title_case: 0.35, lower_case: 0.35, chat_case: 0.07, shouted: 0.03}
_LAYOUT_CASES: Cases = {lower_case: 0.04, chat_case: 0.04}


def altered_rounds(
    old: Sequence[Labelled], new: Sequence[Labelled], sure: Sequence[Labelled], rounds: int, seed: int
) -> Iterator[Labelled]:
    """The examples, from the teacher's `old` and `new` passages and those that the student is `sure` of."""
    chance = Random(seed)
    mentions = Mentions([*old, *new, *sure])
    layouts = Layouts(mentions, chance)

    def some_swapped(texts: Iterable[Labelled]) -> list[Labelled]:
        return [
            mentions.swapped(each, chance) if chance.random() < _SWAPPED_SHARE else each for each in texts
        ]

    for _ in range(rounds):
        taught = [*chance.sample(old, round(_OLD_SHARE * len(old))), *new]
        self_taught = chance.sample(sure, min(_SURE_PASSAGES, len(sure)))
        yield from _recased(some_swapped(taught), _TEACHERS_CASES, chance)
        yield from _recased(some_swapped(self_taught), _SURE_CASES, chance)
        yield from _recased([layouts.generate() for _ in range(_LAYOUTS)], _LAYOUT_CASES, chance)


def _recased(texts: Iterable[Labelled], cases: Cases, chance: Random) -> Iterator[Labelled]:
    for labelled in texts:
        [change] = chance.choices([*cases, None], [*cases.values(), 1 - sum(cases.values())])
        yield change(labelled, chance) if change else labelled
