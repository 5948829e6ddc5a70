import re

import pytest

from photopsia import Design, study


@pytest.fixture(scope="module")
def result(photo_folder):
    sweeps = [
        {"x_deg": [-20, -3]},
        {"size_deg": [1, 0.5]},
        {"eye": ["right", "left"]},
        {"luminance_cd_m2": [1, 10, 100], "noise": [True, False]},
    ]
    design = Design().replace(size_deg=0.5, optics="foveal")
    decoders = ["ridge", "bayes"]
    return study(
        photos=photo_folder, design=design, sweeps=sweeps, decoders=decoders, train=99, test=99
    )


def test_the_answer_quotes_the_table(result):
    bayes = result.table.query("decoder == 'bayes'")
    far, near = bayes.test_mse[:2]
    large, small = bayes.test_centre_mse[2:4]
    position, size, eye, grid, *_ = str(result).splitlines()
    assert f"rises from {near:.0f} at x = −3° to {far:.0f} at x = −20°" in position
    assert f"(+{100 * (far / near - 1):.0f}%; 95% interval +" in position
    assert "same central 0.5°" in size
    assert f"{small:.0f} at 0.5° wide to {large:.0f} at 1° wide" in size
    assert "no clear change" in eye
    assert grid.startswith("Luminance, noise on: Error falls from")


def test_the_answer_claims_no_trend_that_is_not_there(photo_folder):
    sweeps = [{"y_deg": [-0.4, -0.2, 0, 0.2, 0.4]}, {"x_deg": [5, 13, 25]}]
    result = study(photos=photo_folder, sweeps=sweeps, size_deg=0.5, train=50, test=200)
    height, position, *rest = str(result).splitlines()
    assert "no clear change" in height
    assert "ranges from" in position
    assert rest[-1].startswith("No cones: In 1 of the designs")


def test_the_page_is_self_contained_and_leads_with_the_answer(result):
    page = result.files()["report.html"].decode()
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(sources) > 50
    assert all(source.startswith("data:image/png;base64,") for source in sources)
    assert page.index("Simulated") < page.index("Error rises") < page.index("<table")
    assert page.count("Scores by") == 4
