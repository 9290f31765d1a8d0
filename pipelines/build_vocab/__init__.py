"""Labelled files into a corpus, on Apache Beam."""
