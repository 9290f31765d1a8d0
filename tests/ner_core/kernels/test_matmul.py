import numpy as np
import pytest

from ner_core.kernels.matmul import affine, pack_matrix


@pytest.mark.parametrize("depth", [1, 7, 128])
@pytest.mark.parametrize("width", [1, 16, 17, 48, 100, 512])
def test_affine_equals_numpy_for_every_remainder_of_rows_and_columns(depth, width):
    random = np.random.default_rng(0)
    matrix, bias = random.random((depth, width), np.float32), random.random(width, np.float32)
    for count in [*range(14), 96, 97, 200]:
        rows = random.random((count, depth), np.float32)
        np.testing.assert_allclose(affine(rows, pack_matrix(matrix), bias), rows @ matrix + bias, rtol=1e-5)
