"""What tokenising gives."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Tokens:
    """The tokens of a batch of texts, end to end."""

    starts: np.ndarray  # [tokens] code points within the token's own text
    ends: np.ndarray
    words: list[str]  # the distinct tokens
    word_index: np.ndarray  # [tokens] into `words`
    sentence_offsets: np.ndarray  # [sentences + 1] into the tokens
    document_offsets: np.ndarray  # [texts + 1] into the tokens
