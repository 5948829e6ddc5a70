import re

import pytest

import photopsia
from tests.patients import STIMULATOR, quick_fit

PICTURE = photopsia.built_in_photos()[0]
MARKUP = "<b id=x>"


@pytest.fixture(scope="module")
def patient():
    trials = photopsia.volunteer(trials=25).table
    return quick_fit(trials.assign(contact=trials.contact.replace("90", MARKUP), **{MARKUP: 1}))


MAKERS = {
    "see": (lambda _: photopsia.see(PICTURE, size_deg=0.5), "MSE", 1, 0),
    "study": (
        lambda _: photopsia.study(sweeps=[{"x_deg": [-5, -9]}], size_deg=0.5, train=20, test=9),
        "Position",
        1,
        2,
    ),
    "acuity": (lambda _: photopsia.acuity(size_deg=0.3, trials=16), "logMAR", 1, 0),
    "linearity": (lambda _: photopsia.linearity(size_deg=0.2), "added as", 1, 0),
    "volunteer": (lambda _: photopsia.volunteer(trials=2), "simulated trials", 0, 8),
    "fit": (lambda patient: patient, "Use gp", 1, 0),
    "suggest": (lambda patient: photopsia.suggest(patient, 8), "8 trials", 0, 8),
    "first": (lambda _: photopsia.suggest(count=4, **STIMULATOR), "<b>Note:</b>", 0, 4),
    "predict": (lambda p: photopsia.predict(p, photopsia.suggest(p, 4).table), "Predicted", 0, 4),
    "encode": (lambda p: photopsia.encode(p, letter="T", time_ms=50), "is empty", 1, 0),
}


@pytest.mark.parametrize(("make", "words", "figures", "rows"), MAKERS.values(), ids=MAKERS)
def test_a_notebook_shows_the_findings_and_users_text_stays_text(
    patient, make, words, figures, rows
):
    page = make(patient)._repr_html_()
    assert words in page
    assert page.count('src="data:image/png') == figures
    assert len(re.findall(r"<tr>\s*<td", page)) == rows
    assert MARKUP not in page


def test_a_model_is_shown_in_one_line(patient):
    assert repr(patient.model) == "<PatientModel: 100 trials, with gp for position>"


def test_options_that_a_patients_commands_would_ignore_are_refused(patient):
    with pytest.raises(photopsia.InputError, match="ink would have no effect"):
        photopsia.encode(patient, letter="T", ink="dark")
    with pytest.raises(photopsia.InputError, match="log_targets would have no effect"):
        quick_fit(photopsia.volunteer(trials=20), log_targets=True)
