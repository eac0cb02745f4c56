"""Copies that were made by oversampling must not give each other away to the tuners."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from mrclassify.estimators import KNeighbors, NaiveBayes


@pytest.mark.parametrize("estimator", [NaiveBayes, KNeighbors])
def test_oversampling_one_class_does_not_make_noise_seem_telling(estimator):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(1400, 4)).round(3), columns=[*"abcd"])
    rows["shop"] = [f"s{code}" for code in random.integers(0, 200, 1400)]
    labels = random.random(1400) < 0.25
    copies = np.where(labels, 3, 1)
    oversampled = np.arange(700).repeat(copies[:700])

    model = estimator(tune=True).fit(rows.iloc[oversampled], labels[oversampled])

    assert log_loss(labels[700:], model.predict_proba(rows[700:]), sample_weight=copies[700:]) < np.log(2) + 0.1
