"""python -m training PHOTOS [--steps N]: writes the weights that ship with the package."""

import argparse
from pathlib import Path

import numpy as np

from photopsia.decoders import learned
from training import eyes, fitting, scenes

PHOTO_SCENES, LEAVES_SCENES, EYES = 600, 900, 160

parser = argparse.ArgumentParser(prog="python -m training")
parser.add_argument("photos", type=Path, help="the folder of Debian's lomiri-wallpapers-16.04")
parser.add_argument("--steps", type=int, default=20_000)
parser.add_argument(
    "-o", "--output", default=Path(learned.__file__).with_name(learned.WEIGHTS_FILE)
)
options = parser.parse_args()

random = np.random.default_rng(0)
photos = scenes.read_photos(options.photos)
pool = [scenes.photo_scene(photos, random) for _ in range(PHOTO_SCENES)]
textures = scenes.textures_of(pool)
pool += [scenes.leaves_scene(textures, random) for _ in range(LEAVES_SCENES)]
bank = [eyes.random_eye(random) for _ in range(EYES)]

losses = []
steps = fitting.train(fitting.first_weights(random), bank, pool, options.steps, random)
for number, (weights, loss) in enumerate(steps, start=1):
    losses.append(float(loss))
    if number % 1000 == 0 or number == options.steps:
        print(f"Step {number:,}: rms error {np.mean(losses[-1000:]):.2f}", flush=True)
        np.savez(options.output, **{name: np.float16(array) for name, array in weights.items()})
