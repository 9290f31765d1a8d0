"""Training and tagging on a device, against a plain `nn.LSTM` with a CRF stepped in Python."""

import argparse
import time
from collections.abc import Callable

import numpy as np
import resources
import torch
from measuring import interleaved, print_table
from torch import Tensor

from ner_core.corpus.layout import Corpus
from ner_core.corpus.stream import read_part, row_groups
from ner_core.kernels.transitions import START, STOP
from ner_core.model.model import Model
from ner_core.networks.layers import padded_layout
from ner_core.networks.network import Network
from ner_core.tagging.span_finder import SpanFinder
from ner_core.tagging.torch_network import TorchNetwork
from ner_core.training.batches import LabelledBatch, make_batches
from ner_core.training.learner import Learner
from ner_core.training.process_group import ProcessGroup


def plain_scores(network: Network, example: LabelledBatch) -> tuple[Tensor, Tensor, Tensor]:
    """Padded emissions and tags, and where they are real."""
    batch, tags = example
    emissions = network.scores(
        network.encoder.reference_forward(network.representation(batch), batch.lengths)
    )
    tokens, is_real = padded_layout(batch.lengths, tags.device)
    return emissions[tokens], tags[tokens], is_real


def plain_loss(network: Network, example: LabelledBatch) -> Tensor:
    (scores, tags, is_real), links = plain_scores(network, example), network.crf.transitions
    alpha = links[START, :STOP] + scores[:, 0]
    for step in range(1, scores.shape[1]):
        onward = (alpha[:, :, None] + links[:STOP, :STOP]).logsumexp(1) + scores[:, step]
        alpha = onward.where(is_real[:, step, None], alpha)
    gold = (
        scores.gather(2, tags[..., None])[is_real].sum()
        + links[tags[:, :-1], tags[:, 1:]][is_real[:, 1:]].sum()
    )
    gold = gold + links[START, tags[:, 0]].sum() + links[tags[:, -1], STOP].sum()
    return (alpha + links[:STOP, STOP]).logsumexp(1).sum() - gold


@torch.inference_mode()
def plain_paths(network: Network, example: LabelledBatch) -> list[list[int]]:
    (scores, _, is_real), links = plain_scores(network, example), network.crf.transitions
    best, pointers = links[START, :STOP] + scores[:, 0], []
    stay = torch.arange(scores.shape[2], device=scores.device)
    for step in range(1, scores.shape[1]):
        onward, pointer = (best[:, :, None] + links[:STOP, :STOP]).max(1)
        best = (onward + scores[:, step]).where(is_real[:, step, None], best)
        pointers.append(pointer.where(is_real[:, step, None], stay))
    path = [(best + links[:STOP, STOP]).argmax(1, keepdim=True)]
    for pointer in reversed(pointers):
        path.append(pointer.gather(1, path[-1]))
    return torch.cat(path[::-1], dim=1).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=torch.device, default="cuda")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    device, model = arguments.device, Model.load(resources.model("conll"))
    part = read_part(row_groups(Corpus.open(resources.corpus("conll")), "train"), 0, 1)
    tokens, training = len(part.tag_index), model.config.training

    learner, finder = (
        Learner(model.config, model.features, ProcessGroup(), device),
        SpanFinder(model, str(device)),
    )
    finder.network = TorchNetwork(model, str(device))  # on the CPU too
    plain = Network(model.config, model.features).to(device)
    optimiser = torch.optim.AdamW(plain.parameters())

    def each_batch(size: int, work: Callable[[LabelledBatch], object]) -> None:
        for example in make_batches(
            part, tokens // size, model.features, training, np.random.default_rng(0), device
        ):
            work(example)

    def plain_step(example: LabelledBatch) -> None:
        optimiser.zero_grad()
        plain_loss(plain.train(), example).backward()
        optimiser.step()

    def seconds(work: Callable[[], object]) -> float:
        began = time.perf_counter()
        work()
        getattr(torch, device.type).synchronize()
        return time.perf_counter() - began

    works = {
        "Training": lambda: each_batch(training.batch_tokens, lambda example: learner.step(example, 1e-3)),
        "Training, plain": lambda: each_batch(training.batch_tokens, plain_step),
        "Tagging": lambda: finder.find(part.sentences),
        "Tagging, plain": lambda: each_batch(8192, lambda example: plain_paths(plain.eval(), example)),
    }
    spent = interleaved(
        {name: lambda work=work: seconds(work) for name, work in works.items()}, arguments.rounds
    )
    print(torch.cuda.get_device_name(device) if device.type == "cuda" else resources.processor(), end="\n\n")
    rows = [
        [name, f"{tokens / spent[name]:,.0f}", f"{spent[f'{name}, plain'] / spent[name]:.1f}×"]
        for name in ("Training", "Tagging")
    ]
    print_table(["Task", "Tokens a second", "Against the plain way"], rows)


if __name__ == "__main__":
    main()
