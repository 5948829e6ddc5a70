import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pulse2percept import stimuli

from photopsia import Design, InputError, Limits, Stimulus, Viewer, see, stimulate
from photopsia.cli import main
from tests.scenes import dead_leaves
from tests.stages import Charges

pytestmark = pytest.mark.usefixtures("short_training")

SMALL = Design().replace(array="3x4", pitch_um=120, y_deg=2)
COUNTING = SMALL.replace(signal=Charges())
HEADER = "contact,current_ua,duration_us,pulses,frequency_hz,time_ms\n"
OPTIONS = ["--array", "3x4", "--pitch-um", "120", "--y-deg", "2"]


def charges_nc(stimulus, **options):
    """(frames, electrodes), as the tissue received them."""
    return Charges.read(stimulate(stimulus, COUNTING, **options).percept.values, 12)


def test_the_command_writes_a_percept_where_and_when_the_pulses_are(tmp_path):
    (table := tmp_path / "a.csv").write_text(HEADER + "a4,12,200,30,150,200\nB1,0,100,1,,0\n")
    more = ["--no-noise", "--no-axons", "--time-ms", "600", "-o", str(folder := tmp_path / "out")]
    assert main(["stimulate", str(table), *OPTIONS, *more]) == 0
    names = {"figure.png", "percept.png", "percept.gif", "percept.npz", "run.json"}
    assert {file.name for file in folder.iterdir()} == names
    with np.load(folder / "percept.npz") as saved:
        percept, time_ms, x_deg, y_deg = (
            saved[k] for k in ("percept", "time_ms", "x_deg", "y_deg")
        )
    assert percept.shape == (len(time_ms), len(y_deg), len(x_deg))
    assert 0 <= percept.min() < percept.max() <= 1
    change = np.abs(percept - percept[0])
    assert time_ms[change.max(axis=(1, 2)) > 0].tolist() == [200, 300]
    weights, device = change[2] ** 2 / (change[2] ** 2).sum(), SMALL.device()
    centre = (weights.sum(axis=0) @ x_deg, weights.sum(axis=1) @ y_deg)
    assert centre == pytest.approx((device.x_deg[3], device.y_deg[3]), abs=0.2)
    np.testing.assert_allclose(Image.open(folder / "percept.png"), 255 * percept.max(0), atol=0.01)
    record = json.loads((folder / "run.json").read_text())
    assert "strategy" not in record["settings"]
    assert list(record["inputs"]["stimulus"]) == ["a.csv"]


@pytest.mark.parametrize("settings", [{}, {"polarity": "separate"}, {"strategy": "amplitude"}])
def test_what_see_gave_brings_the_same_percept_back(settings, tmp_path, undrawn):
    design = SMALL.replace(**settings)
    seen = see(dead_leaves(48, 1), design)
    again = stimulate(seen.save(tmp_path) / "stimulation.csv", design)
    assert again.stimulus.pulses.sum() > 10
    assert np.abs(again.percept.levels[0] - seen.percept.astype(int)).mean() < 0.5


def test_more_current_phase_or_rate_fires_more():
    prosthesis = Viewer(SMALL, noise=False).prosthesis

    def evoked(current_ua=2, duration_us=100, pulses=2):
        pulses = Stimulus("B2", current_ua, duration_us, pulses, 10 * pulses)
        return prosthesis.stimulate(pulses).last.evoked.sum()

    assert 0 < evoked() < evoked(current_ua=5) < evoked(current_ua=20) < evoked(current_ua=100)
    assert evoked(duration_us=50) < evoked() < evoked(duration_us=400)
    assert evoked(pulses=6) == pytest.approx(3 * evoked(), rel=1e-5)


def test_a_table_a_stimulus_and_a_waveform_give_the_same():
    ours = Stimulus(["A1", "C4"], [8, 3], [450, 100], [6, 2], [20, 10], [0, 150])
    table = pd.DataFrame(
        {
            "Electrode": ["a1", "c4"],
            "Amplitude (mA)": [-0.008, -0.003],
            "Phase width (ms)": [0.45, 0.1],
        }
        | {"pulses": [6, 2], "Frequency (Hz)": [20, 10], "Onset (s)": [0, 0.15]}
    )
    theirs = stimuli.Stimulus(
        {
            "A1": stimuli.BiphasicPulseTrain(20, 8, 0.45, interphase_dur=0.1, stim_dur=300),
            "C4": stimuli.BiphasicPulseTrain(10, 3, 0.1, stim_dur=200, cathodic_first=False).shift(
                150
            ),
        }
    )
    expected = np.zeros((3, 12))
    expected[:, 0], expected[1:, 11] = 2 * 8 * 0.45, 3 * 0.1
    for given in (ours, table, theirs):
        np.testing.assert_allclose(charges_nc(given, time_ms=300), expected, rtol=1e-4)
    assert stimulate(theirs, COUNTING).stimulus.frequency_hz.tolist() == [20, 10]


def test_an_exported_stimulus_comes_back_whole():
    for strategy in ("optimised", "amplitude"):
        seen = see(dead_leaves(48, 1), SMALL, strategy=strategy, time_ms=200)
        back, given = charges_nc(seen.to_pulse2percept()[1]), charges_nc(seen.stimulus)
        np.testing.assert_allclose(back[:2], given[:2], rtol=1e-3)


def test_a_waveform_that_is_not_pulses_is_refused():
    for wave, message in (([0, 1, 1, 0], "no cathodic phase"), ([0, -5, 5, 0], "not rectangular")):
        given = stimuli.Stimulus(np.array([wave]), electrodes=["B2"], time=[0, 1, 2, 3])
        with pytest.raises(InputError, match=rf"row 1 \(B2\): it.*{message}"):
            stimulate(given, COUNTING)
    for given, message in (
        (stimuli.MonophasicPulse(-5, 0.2), "not balanced"),
        (stimuli.AsymmetricBiphasicPulse(2, 200, 10, 0.1), "anodic current exceeds"),
    ):
        with pytest.raises(InputError, match=message):
            stimulate(given, COUNTING)
    with pytest.raises(InputError, match=r"row 2 \(A2\): a charge density"):
        stimulate(
            stimuli.Stimulus({at: stimuli.BiphasicPulse(1 + 900 * at, 1) for at in (0, 1)}),
            COUNTING,
        )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Z9,5,100,1,,0", "column contact: unknown electrode 'Z9'"),
        (",5,100,1,,0", "column contact: unknown electrode ''"),
        ("A1,NaN,100,1,,0", "column current_ua"),
        ("A1,5,100,3,,0", "column frequency_hz"),
        ("A1,5,100,1,,", "column time_ms"),
        ("A1,5,100,1,,-5", "column time_ms: it must be 0 or more"),
        ("A1,500,100,1,,0", "column current_ua: a charge density of 3,979 µC/cm² is over"),
        ("A1,1,900,5,1000,0", "column frequency_hz: a pulse's two phases"),
        ("A1,1,10,9000,40000,0", "column pulses: the array would give over 2,000 pulses"),
    ],
)
def test_a_fault_is_named_by_its_line(row, message, tmp_path, capsys):
    (table := tmp_path / "a.csv").write_text(f"Pulses\n{HEADER}A2,5,100,1,,500\n\n{row}\n")
    assert main(["stimulate", str(table), *OPTIONS, "-o", str(tmp_path / "out")]) == 2
    assert f"a.csv, line 5, {message}" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_patients_limits_tighten_the_devices(tmp_path):
    (file := tmp_path / "limits.toml").write_text("[contacts.A1]\nmax_current_ua = 4\n")
    for limits in (file, Limits(max_current_ua=4)):
        with pytest.raises(InputError, match=r"row 2.*over the limit of 4 \(max_current_ua\)"):
            stimulate(Stimulus("A1", [4, 5], 100), COUNTING, limits=limits)
    with pytest.raises(InputError, match="max_charge_density_uc_cm2"):
        stimulate(Stimulus("A1", 500, 100), COUNTING, limits=Limits(max_charge_density_uc_cm2=1e5))
    with pytest.raises(InputError, match="name A9, which is no electrode"):
        stimulate(
            Stimulus("A1", 5, 100), COUNTING, limits=Limits(by_contact={"A9": {"max_pulses": 1}})
        )
    with pytest.raises(InputError, match="max_thresholds"):
        stimulate(Stimulus("A1", 50, 100), COUNTING, limits=Limits(max_thresholds=3))


def test_what_is_not_delivered_is_said():
    design = COUNTING.replace(dead_electrode_share=0.5)
    result = stimulate(Stimulus(design.device().names, 2, 100, 4, 10), design, time_ms=100)
    assert result.notes == (
        "6 of the trains are on electrodes that do not work, and gave nothing.",
        "18 of the pulses come after time_ms, and were not simulated.",
    )
    assert (Charges.read(result.percept.values, 12)[0] > 0).tolist() == [*design.device().working]


def test_a_decoder_that_learns_a_tissue_does_so_from_the_designs_encoder():
    design = COUNTING.replace(strategy=lambda picture, device: 50 * device.sample(1 - picture))
    options = {"decoder": "ridge", "photos": [dead_leaves(96, seed) for seed in range(2)]}
    viewer, pulses = Viewer(design, **options), Stimulus("A1", 20, 100)
    expected = viewer.pipeline.decode(viewer.prosthesis.stimulate(pulses))
    np.testing.assert_array_equal(
        stimulate(pulses, design, time_ms=100, **options).percept, expected
    )


def test_idle_or_endless_requests_are_refused():
    pulse = Stimulus("A1", 1, 100)
    for given, options, message in (
        (pulse, {}, "needs an array"),
        (pulse, {"array": "2x2", "strategy": "brightness"}, "strategy would have no effect"),
        (pulse, {"array": "2x2", "time_ms": 1e9}, "time_ms must be a number"),
        (pulse.replace(pulses=1e9, frequency_hz=1), {"array": "2x2"}, "limit is 20,000 frames"),
        ([1, 2, 3], {"array": "2x2"}, "a path or a data frame"),
    ):
        with pytest.raises(InputError, match=message):
            stimulate(given, **options)
