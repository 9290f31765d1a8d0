"""The distributed stages. Each places work from `ner_core` on Beam or Ray."""
