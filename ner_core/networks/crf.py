"""The CRF's negative log-likelihood, with its gradient from one forward-backward pass."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ner_core.arrays import lengths_to_offsets
from ner_core.kernels.crf import START, STOP, WIDEST_GAP, posteriors
from ner_core.networks.layers import padded_layout


class Crf(nn.Module):
    forbidden: Tensor

    def __init__(self, forbidden: np.ndarray) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(forbidden.shape))
        self.register_buffer("forbidden", torch.from_numpy(forbidden), persistent=False)

    def loss(self, emissions: Tensor, tags: Tensor, lengths: np.ndarray) -> Tensor:
        """Summed over the sentences, which lie end to end in `emissions` [tokens, tags] and `tags`."""
        transitions = self.transitions + self.forbidden
        bounds = torch.from_numpy(lengths_to_offsets(lengths)).to(tags.device)
        before = tags.roll(1).index_fill(0, bounds[:-1], START)
        gold = emissions.gather(1, tags[:, None]).sum() + transitions[before, tags].sum()
        gold = gold + transitions[tags[bounds[1:] - 1], STOP].sum()
        return _LogPartition.apply(emissions, transitions, lengths) - gold


class _LogPartition(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, emissions: Tensor, transitions: Tensor, lengths: np.ndarray) -> Tensor:
        if emissions.is_cpu and emissions.max() - emissions.min() < WIDEST_GAP:
            results = posteriors(
                emissions.detach().numpy(), transitions.detach().numpy(), lengths_to_offsets(lengths)
            )
            total, marginals, counts = (torch.as_tensor(result).to(emissions) for result in results)
        else:
            total, marginals, counts = batched_posteriors(emissions, transitions, lengths)
        context.save_for_backward(marginals, counts)
        return total

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        marginals, counts = context.saved_tensors
        return gradients[0] * marginals, gradients[0] * counts, None


def batched_posteriors(
    emissions: Tensor, transitions: Tensor, lengths: np.ndarray
) -> tuple[Tensor, Tensor, Tensor]:
    """What `kernels.crf.posteriors` gives, in log space: for any device, and scores of any size."""
    tokens, is_real = padded_layout(lengths, emissions.device)
    scores = emissions.double()[tokens]  # [sentences, longest, tags]
    links, opening, closing = transitions[:STOP, :STOP], transitions[START, :STOP], transitions[:STOP, STOP]
    alpha, beta = torch.empty_like(scores), torch.empty_like(scores)
    alpha[:, 0], beta[:, -1] = opening + scores[:, 0], closing
    longest = scores.shape[1]
    for step in range(1, longest):
        alpha[:, step] = (alpha[:, step - 1, :, None] + links).logsumexp(1) + scores[:, step]
    totals = (alpha[is_real][lengths_to_offsets(lengths)[1:] - 1] + closing).logsumexp(1)
    alpha = (alpha - totals[:, None, None]).masked_fill(~is_real[..., None], -torch.inf)

    counts = torch.zeros_like(transitions)
    for step in range(longest - 1, 0, -1):
        onward = links + (scores[:, step] + beta[:, step])[:, None]
        onward.masked_fill_(~is_real[:, step, None, None], -torch.inf)
        counts[:STOP, :STOP] += (alpha[:, step - 1, :, None] + onward).exp().sum(0)
        beta[:, step - 1] = onward.logsumexp(2).where(is_real[:, step, None], closing)
    marginals = (alpha + beta)[is_real].exp().to(emissions)
    counts[START, :STOP] = marginals[tokens[:, 0]].sum(0)
    counts[:STOP, STOP] = marginals[tokens[:, -1]].sum(0)
    return totals.sum().to(emissions), marginals, counts
