import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from photopsia import Design, InputError, study_file
from photopsia.app.seeing.workflows.study import plan_study

CHOICES = {
    "x_deg": [-10, 0.1 + 0.2],
    "eye": ["left", "right"],
    "size_deg": [1.7, 3],
    "size_y_deg": [1.7, 1],
    "dpi": [192, 58],
    "noise": [True, False],
    "selectivity": [1, 0.9],
    "array": ["4x4", "none"],
}
DESIGNS = st.fixed_dictionaries(
    {}, optional={name: st.sampled_from(values) for name, values in CHOICES.items()}
).map(lambda settings: Design().replace(**settings))


@given(st.lists(DESIGNS, min_size=1, max_size=3))
def test_a_written_study_has_the_very_designs(tmp_path_factory, designs):
    path = tmp_path_factory.mktemp("study") / "a.toml"
    path.write_text(study_file(designs, "ridge, bayes"))
    study = plan_study(path, None, {}, {}, 1).study
    assert (study.designs, study.decoders) == (tuple(dict.fromkeys(designs)), ("ridge", "bayes"))


def test_designs_that_differ_in_one_setting_are_one_sweep():
    written = tomllib.loads(study_file(Design().replace(y_deg=2, x_deg=x) for x in (-5, -10)))
    assert (written["design"], written["sweep"]) == ({"y_deg": 2}, [{"x_deg": [-5, -10]}])
    with pytest.raises(InputError, match="at least one design"):
        study_file([])
