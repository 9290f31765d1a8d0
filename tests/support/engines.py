"""Fixtures: a Ray cluster and object stores, all on loopback."""
