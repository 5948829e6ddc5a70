"""Scenes and eyes, made on all cores and kept in a folder for the next run."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache

import numpy as np

from photopsia import Design, Eye
from photopsia.decoders.learned import EyeSummary
from training import eyes, scenes
from training.photos import read_photos

_PHOTO_SCENES, _LEAVES_SCENES = 96, 32
_VALIDATION_FRAMES = 1024
_photos = cache(read_photos)


def make(photos, folder, count):
    """The files of so many eyes, each with some scenes. Those that exist are not made again."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number}.npz" for number in range(count)]
    missing = [path for path in paths if not path.exists()]
    with ProcessPoolExecutor() as pool:
        list(pool.map(_write, missing, [photos] * len(missing)))
    return paths


def read(path):
    """A `TrainingEye` and its file's scenes."""
    with np.load(path) as file:
        return eyes.TrainingEye(*(file[name] for name in eyes.TrainingEye._fields)), file["scenes"]


def validation(photos):
    """The default eye, and frames from photos that it is never trained on."""
    design = Design().replace(optics="foveal")
    eye = Eye(design.replace(size_deg=eyes.SIDE * design.window.pixel_deg))
    random, pictures, frames = np.random.default_rng(0), read_photos(photos), []
    for number in range(_VALIDATION_FRAMES):
        picture = pictures[number % len(pictures)]
        picture.thumbnail((384, 384))
        left, top = random.integers(np.array(picture.size) - eyes.FRAME).tolist()
        frames.append(picture.crop((left, top, left + eyes.FRAME, top + eyes.FRAME)))
    return eyes.as_arrays(EyeSummary(eye)), np.array(frames)


def _write(path, photos):
    random = np.random.default_rng(int(path.stem))
    pool = [scenes.photo_scene(_photos(photos), random) for _ in range(_PHOTO_SCENES)]
    textures = scenes.textures_of(pool)
    pool += [scenes.leaves_scene(textures, random) for _ in range(_LEAVES_SCENES)]
    eye = eyes.as_arrays(eyes.random_eye(random))
    with (unfinished := path.with_suffix(".part")).open("wb") as file:
        np.savez(file, scenes=pool, **eye._asdict())
    unfinished.rename(path)
