import numba
import numpy as np
import pytest

from ner_core.kernels.steps import multiply, sigmoid, tanh


def test_the_rational_activations_are_within_a_millionth():
    @numba.njit
    def activations(points):
        return [tanh(x) for x in points], [sigmoid(x) for x in points]

    points = np.append(np.linspace(-30, 30, 60_001), [-1e30, 1e30]).astype(np.float32)
    exact = np.tanh(points.astype(float)), (1 + np.tanh(points.astype(float) / 2)) / 2
    np.testing.assert_allclose(activations(points), exact, atol=1e-6, rtol=0)


@pytest.mark.parametrize("count", [1, 23, 24, 100])
@pytest.mark.parametrize("width", [1, 4, 7, 128])
def test_multiply_equals_numpy(count, width):
    random = np.random.default_rng(0)
    rows, matrix = random.random((count, width), np.float32), random.random((width, 13), np.float32)
    products = np.full((count, 13), np.nan, np.float32)
    multiply(rows, matrix, products)
    np.testing.assert_allclose(products, rows @ matrix, rtol=1e-5)
