import numba
import numpy as np

from ner_core.kernels.steps import sigmoid, tanh


def test_the_rational_activations_are_within_a_millionth():
    @numba.njit
    def activations(points):
        return [tanh(x) for x in points], [sigmoid(x) for x in points]

    points = np.append(np.linspace(-30, 30, 60_001), [-1e30, 1e30]).astype(np.float32)
    exact = np.tanh(points.astype(float)), (1 + np.tanh(points.astype(float) / 2)) / 2
    np.testing.assert_allclose(activations(points), exact, atol=1e-6, rtol=0)
