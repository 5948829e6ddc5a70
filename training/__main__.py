"""python -m training FOLDER: writes the weights that ship with the package."""

import argparse
import time
from pathlib import Path

import numpy as np

from photopsia.decoders import learned
from training import material

STEPS, EYES = 23_000, 128
_REPORT_STEPS = 2000


def main(options):
    paths = material.make(options.folder / "train", options.folder / "made", options.eyes)
    # JAX starts threads, so it comes after the processes.
    import jax

    from training import examples, fitting

    bank, pool = [], []
    for eye, scenes in map(material.read, paths):
        bank.append(jax.device_put(eye))
        pool.append(scenes)
    eye, frames = material.validation(options.folder / "validation")
    kept = examples.examples(eye, examples.matrix_of(eye), frames, jax.random.key(0))
    parts = np.split(np.arange(len(frames)), 8)
    kept = [kept._replace(linear=kept.linear[at], targets=kept.targets[at]) for at in parts]
    validate = jax.jit(lambda weights, some: fitting.scores(weights, fitting.stacked([some])))

    checkpoint = options.folder / "checkpoint.npz"
    resumed = checkpoint.exists()
    weights = (
        dict(np.load(checkpoint)) if resumed else fitting.first_weights(np.random.default_rng(0))
    )
    done, losses = int(weights.pop("step", 0)), []
    steps = fitting.train(weights, bank, np.concatenate(pool), options.steps, done)
    for number, (weights, loss) in enumerate(steps, start=done + 1):
        losses.append(loss)
        minutes = (time.monotonic() - options.start) / 60
        if number % _REPORT_STEPS == 0 or number == options.steps or minutes > options.minutes:
            mse, ssim = np.mean([validate(weights, some) for some in kept], axis=(0, 2))
            print(
                f"Step {number:,}, {minutes:.2f} min: loss {np.mean(jax.device_get(losses)):.4f}, "
                f"validation MSE {mse:.2f} and SSIM {ssim:.4f}",
                flush=True,
            )
            losses.clear()
            np.savez(unfinished := checkpoint.with_stem("unfinished"), step=number, **weights)
            unfinished.replace(checkpoint)
        if minutes > options.minutes and number < options.steps:
            print("Paused. The same command carries on.")
            return
    np.savez(options.output, **{name: np.float16(array) for name, array in weights.items()})
    print(f"Wrote {options.output}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m training")
    parser.add_argument("folder", type=Path, help="the one that training.photos wrote")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--eyes", type=int, default=EYES)
    parser.add_argument("--minutes", type=float, default=np.inf, help="pause after so long")
    parser.add_argument(
        "-o", "--output", default=Path(learned.__file__).with_name(learned.WEIGHTS_FILE)
    )
    parser.set_defaults(start=time.monotonic())
    main(parser.parse_args())
