"""Numba loops that training and tagging share on a CPU. Each is tested against plain PyTorch."""
