import numpy as np
import pytest

from photopsia import Cnn, Design, Eye, InputError, Mlp, load_network, save_network, see, to_light
from photopsia.app.studies.sweeps import Study
from photopsia.core.window import centred
from photopsia.decoders import networks
from tests.scenes import dead_leaves

DESIGN = Design().replace(size_deg=0.4, optics="foveal")
EYE = Eye(DESIGN)
FRAMES = np.array([dead_leaves(DESIGN.frame_px, seed) for seed in range(360)])
ABSORPTIONS, PICTURES = EYE.absorb(to_light(FRAMES)), centred(FRAMES, DESIGN.window_px)


@pytest.fixture(scope="module", params=[(Mlp, 150), (Cnn, 12)], ids=["mlp", "cnn"])
def trained(request):
    kind, epochs = request.param
    return kind(EYE, epochs).fit(ABSORPTIONS[:300], PICTURES[:300])


def test_it_learns_more_than_the_mean_of_each_patch(trained):
    targets = PICTURES[300:].astype(float)
    error = np.square(trained.predict(ABSORPTIONS[300:]) - targets).mean()
    assert error < 0.5 * targets.var(axis=(1, 2)).mean()


def test_it_predicts_the_same_after_loading_and_only_for_its_eye(trained, tmp_path):
    path = save_network(trained, tmp_path / "net.npz")
    loaded = load_network(path, Eye(DESIGN))
    assert (loaded.predict(ABSORPTIONS) == trained.predict(ABSORPTIONS)).all()
    assert (type(loaded), loaded.history_) == (type(trained), trained.history_)
    for other in (Eye(DESIGN, seed=1), Eye(DESIGN.replace(pupil_mm=4))):
        with pytest.raises(InputError, match="another eye"):
            load_network(path, other)
    with pytest.raises(InputError, match="already exists"):
        save_network(trained, path)
    path.write_bytes(path.read_bytes()[:-999])
    with pytest.raises(InputError, match="damaged"):
        load_network(path, EYE)


def test_training_stops_early_and_keeps_its_best_epoch():
    # Pictures that have nothing to do with the absorptions can only be overfitted.
    network = Mlp(EYE, 400).fit(ABSORPTIONS[:60], PICTURES[60:120], photos=np.arange(60) // 6)
    assert len(network.history_) < 400
    errors = np.square(network.predict(ABSORPTIONS[:60]) - PICTURES[60:120].astype(float))
    assert np.isclose(errors.reshape(10, -1).mean(axis=1), min(network.history_), rtol=0.002).any()


def test_the_grid_keeps_the_picture_upright():
    grid = networks.grid_weights(EYE)
    x, y = (grid @ places for places in (EYE.mosaic.x_deg, EYE.mosaic.y_deg))
    assert (np.diff(x.reshape(DESIGN.window_px, -1).mean(axis=0)) > 0).all()
    assert (np.diff(y.reshape(DESIGN.window_px, -1).mean(axis=1)) < 0).all()
    np.testing.assert_allclose(grid.sum(axis=1), 1, rtol=1e-5)


def test_see_saves_its_network_and_uses_it_again(camera, tmp_path, monkeypatch):
    monkeypatch.setattr(Study, "train", 40)
    lossy = DESIGN.replace(selectivity=0.8, brain="adapted")
    first = see(camera, lossy, decoder="mlp")
    again = see(camera, lossy, decoder=first.save(tmp_path) / "network.npz")
    assert (again.percept == first.percept).all()
    assert (again.decoder, again.network) == ("mlp", None)


def test_mistakes(monkeypatch):
    with pytest.raises(InputError, match="not trained"):
        Mlp(EYE).predict(ABSORPTIONS)
    with pytest.raises(InputError, match="must have shape"):
        Cnn(EYE).fit(ABSORPTIONS, PICTURES[:, 1:])
    monkeypatch.setattr(networks, "find_spec", lambda package: None)
    with pytest.raises(InputError, match=r"pip install ..\[neural\]"):
        Mlp(EYE)
