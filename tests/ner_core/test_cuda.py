"""The code that GPUs run. Each test also runs on the CPU, and needs neither Beam nor Ray."""

import numpy as np
import pytest
import torch

from ner_core import InputError
from ner_core.networks.network import Network
from ner_core.networks.recurrent import BiLstm
from ner_core.predictors.batching import predict_tags
from ner_core.predictors.fast import FastPredictor
from ner_core.tagging.span_finder import SpanFinder
from ner_core.tagging.torch_network import TorchNetwork
from ner_core.text.encoded import Sentences
from tests.support.models import tiny
from tests.support.networks import example_of, fitted_model, random_model, sentences_in, toy_features

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_cuda)])
def device(request):
    return torch.device(request.param)


@pytest.fixture(
    params=[
        {"encoder": "lstm"},
        {"encoder": "peephole", "char_encoder": "lstm"},
        {"encoder": "idcnn", "output": "softmax"},
    ],
    ids=lambda network: network["encoder"],
)
def design(request):
    config = tiny(request.param)
    return config, toy_features(config)


def test_a_model_trained_on_the_device_tags_there_as_on_the_fast_path(design, device):
    model, sentences = fitted_model(*design, device=device), sentences_in("word", 60, seed=1)
    tokens = [tokens for tokens, _ in sentences]
    on_device = SpanFinder(model)
    on_device.network = TorchNetwork(model, str(device))
    there, fast = (finder.find(Sentences.of(tokens)) for finder in (on_device, SpanFinder(model)))
    np.testing.assert_allclose(np.array(there), np.array(fast), atol=2e-3)  # cuDNN may round to TF32
    right = [
        tags == gold
        for tags, (_, gold) in zip(predict_tags(FastPredictor(model), tokens), sentences, strict=True)
    ]
    assert np.mean(right) >= 0.9


@needs_cuda
def test_loss_and_gradients_on_the_device_equal_those_on_the_cpu(design):
    rates = ["input_dropout", "output_dropout", "word_dropout", "char_dropout", "vector_dropout"]
    config, features = design
    config = type(config)(network=config.network, training=tiny(**dict.fromkeys(rates, 0)).training)
    weights, outcomes = random_model(config, features).weights, []
    for device in map(torch.device, ["cpu", "cuda"]):
        network = Network(config, features)
        network.restore(weights)
        loss = network.to(device).train().loss(*example_of(features, sentences_in("word", 20), device))
        outcomes.append([loss, *torch.autograd.grad(loss, list(network.parameters()))])
    torch.testing.assert_close(*outcomes, check_device=False, atol=2e-2, rtol=1e-2)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA device")
def test_asking_for_a_missing_device_gets_a_message():
    with pytest.raises(InputError, match="no CUDA device"):
        FastPredictor(random_model(tiny(), toy_features(tiny())), "cuda")


def test_the_standard_lstm_stays_in_float32_under_autocast(device):
    lstm = BiLstm(4, 4, 3).to(device).eval()
    inputs = torch.randn(5, 4, generator=torch.Generator().manual_seed(0)).to(device, torch.bfloat16)
    lengths = np.array([2, 3])
    with torch.autocast(device.type, torch.bfloat16):
        states = lstm(inputs, lengths)
    torch.testing.assert_close(states, lstm(inputs.float(), lengths))
