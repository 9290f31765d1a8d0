import numba
import numpy as np

from ner_core.kernels.simd.float64x4 import (
    exp,
    gather,
    lanes_reaching,
    largest,
    load,
    maximum,
    spread,
    store,
    total,
)


@numba.njit
def use_every_operation(matrix, columns, values, results):
    gathered = gather(matrix, 1, columns, 2)
    loaded = load(values, (1, 3))
    store(results, (0, 0), 2.0 * gathered - loaded * gathered + 1.0)
    store(results, (1, 0), maximum(loaded, spread(-30.0)))
    store(results, (2, 0), exp(loaded))
    return largest(gathered), total(loaded), lanes_reaching(loaded, -20.0)


def test_lanes_equal_numpy():
    matrix = np.random.default_rng(0).standard_normal((2, 9), np.float32)
    columns = np.array([0, 0, 8, 1, 5, 1])
    values, results = np.zeros((2, 7)), np.empty((3, 4))
    loaded = values[1, 3:] = np.array([0, -31, -20, -0.5])
    gathered = matrix[1, columns[2:]].astype(float)

    assert use_every_operation(matrix, columns, values, results) == (gathered.max(), loaded.sum(), 0b1101)
    expected = [2 * gathered - loaded * gathered + 1, loaded.clip(-30), np.exp(loaded)]
    np.testing.assert_allclose(results, expected, rtol=1e-7)
