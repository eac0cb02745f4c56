import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import pytest

from mrclassify.errors import UserError
from mrclassify.report.plot import check_plot, plot
from tests.commands import ROOT
from tests.test_scores import evaluation_of

AWKWARD = ["$\\frac{$", "<b>&", "日本語", "\x1b[31m", "_hidden"]


def texts_in(svg):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.mark.parametrize(("name", "start"), [("p.PNG", b"\x89PNG"), ("p.svg", b"<?xml"), ("p.pdf", b"%PDF")])
def test_a_plot_has_the_same_bytes_whatever_the_time_and_the_users_style(name, start, monkeypatch):
    evaluation = evaluation_of(AWKWARD, {1: AWKWARD, 2: AWKWARD[::-1]})

    first = plot(evaluation, name)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        second = plot(evaluation, name)

    assert first.startswith(start)
    assert first == second


def test_labels_stay_text_and_a_lone_alpha_of_zero_is_drawn():
    texts = texts_in(plot(evaluation_of(AWKWARD, {0.0: AWKWARD}, "alpha"), "p.svg"))

    assert {"$\\frac{$", "<b>&", "日本語", r"\x1b[31m", "_hidden", "Confusions with alpha = 0"} <= set(texts)
    assert "Accuracy 100.0% (56.6% to 100.0%); baseline 20.0%" in texts
    assert "Accuracy by alpha" not in texts


@pytest.mark.parametrize("settings", [[1], [1, 3]])
def test_two_classes_add_their_curves_and_only_several_settings_a_sweep(settings):
    texts = texts_in(plot(evaluation_of(AWKWARD[:2] * 3, dict.fromkeys(settings, AWKWARD[:2] * 3)), "p.svg"))

    assert {'Finding "<b>&"', "average precision 1.000", "Reliability: log loss 0.000"} <= set(texts)
    assert ("Accuracy by k" in texts) == (len(settings) > 1)


def test_of_many_classes_the_most_confused_are_drawn():
    actual = [f"c{number}" for number in range(100)] * 50
    predicted = ["c98" if label == "c77" else label for label in actual]

    texts = texts_in(plot(evaluation_of(actual, dict.fromkeys(range(1, 41), predicted)), "p.svg"))

    assert texts.count("c77") == texts.count("c98") == 2
    assert "Confusions with k = 1: the 30 most confused of 100 classes" in texts
    assert 'baseline: 1.0%, always "c0" (off the scale)' in texts


def test_a_plot_that_cannot_be_drawn_is_refused_with_the_way_out(monkeypatch):
    with pytest.raises(UserError, match=r"p\.jpg.*\.png, \.svg or \.pdf"):
        check_plot("p.jpg")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(UserError, match="pip install matplotlib"):
        check_plot("p.png")


def test_the_wine_experiment_shows_what_scaling_gains(tmp_path):
    subprocess.run([sys.executable, ROOT / "data" / "wine_experiment.py", tmp_path / "wine.svg"], check=True)

    assert {"97.2% with k = 5", "77.0% with k = 1"} <= set(texts_in((tmp_path / "wine.svg").read_bytes()))
