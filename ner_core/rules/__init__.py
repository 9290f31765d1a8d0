"""Term lists and regular expressions beside a model.

`sources` reads them, `rule_set` joins them and finds their matches, and `predictor` lays those over a model's.
"""
