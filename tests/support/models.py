"""Fixtures: a toy corpus and a model trained on it."""
