"""The matrices here are small: a second BLAS thread would only spin. More cores need more processes."""

from contextlib import AbstractContextManager

import scipy.linalg.cython_blas  # noqa: F401  (Numba's BLAS has to be loaded before it can be limited)
from threadpoolctl import ThreadpoolController

_POOLS = ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    return _POOLS.limit(limits=1, user_api="blas")
