import numpy as np
import pytest

from ner_core.model.calibration import Calibration, expected_error


def test_expected_error_weighs_each_bin_by_its_entities():
    scores, is_correct = np.array([1.0, 0.9, 0.95, 0.25]), np.array([True, True, False, True])
    assert expected_error(scores, is_correct) == pytest.approx(3 / 4 * (0.95 - 2 / 3) + 1 / 4 * 0.75)
    assert expected_error(np.array([]), np.array([])) == 0


def test_fitting_undoes_overconfidence():
    random = np.random.default_rng(0)
    odds = random.normal(3, 4, 5000)
    claimed, is_correct = 1 / (1 + np.exp(-odds)), random.random(5000) < 1 / (1 + np.exp(0.5 - odds / 2))
    fitted = Calibration.fit(claimed, is_correct)
    assert (fitted.slope, fitted.shift) == pytest.approx((0.5, -0.5), abs=0.1)
    assert expected_error(fitted.apply(claimed), is_correct) < 0.03 < expected_error(claimed, is_correct)


@pytest.mark.parametrize("is_correct", [[], [True] * 3, [False] * 3])
def test_a_tiny_dev_split_keeps_scores_in_order_and_in_range(is_correct):
    fitted = Calibration.fit(np.full(len(is_correct), 0.99), np.array(is_correct, bool))
    scores = fitted.apply(np.array([0.0, 0.4, 0.9, 1.0]))
    assert (np.diff([0, *scores, 1]) > 0).all()
