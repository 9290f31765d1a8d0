"""The CRF by brute force: every path of a short sentence, scored one by one."""

from itertools import pairwise, product

import torch


def is_legal(tags, scheme):
    for before, after in pairwise(["O", *tags, "O"]):
        continues = after[0] in "IE"
        is_open = before[0] in "BI"
        if continues and not (is_open and before[2:] == after[2:]):
            return False
        if scheme == "iobes" and is_open and not continues:
            return False
    return True


def path_score(emissions, transitions, path):
    steps = sum(transitions[pair] for pair in pairwise([-1, *path, -2]))
    return steps + sum(emissions[pair] for pair in enumerate(path))


def scored_paths(emissions, transitions, tags, scheme):
    """The legal paths, as tuples of tag ids, and a tensor of their scores."""
    every = product(range(len(tags)), repeat=len(emissions))
    paths = [path for path in every if is_legal([tags[tag] for tag in path], scheme)]
    return paths, torch.stack([path_score(emissions, transitions, path) for path in paths])
