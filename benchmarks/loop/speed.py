"""CPU time on one core, through the library."""

from functools import partial

import numpy as np

import photopsia
from benchmarks.loop.drawings import patterns
from benchmarks.loop.volunteers import STIMULATOR, fitted
from benchmarks.measuring import cpu_seconds, print_table


def run():
    frame = list(patterns())[-1]
    video, photo = (np.kron(frame, np.ones(scale, np.uint8)) for scale in ((8, 10), (48, 64)))
    work = {"a search": partial(photopsia.suggest, **STIMULATOR)}
    searched = photopsia.volunteer(answer=work["a search"]())
    work["first trials"] = partial(photopsia.suggest, searched, **STIMULATOR)
    for count in (50, 300, 2000):
        trials = photopsia.volunteer(trials=count, seed=200).table
        model = fitted(trials[:-40])
        work[f"update and suggest, {count:,} trials a contact"] = partial(
            _next, model, trials[-40:]
        )
        if count == 300:
            known = photopsia.encode(model, frame).dictionary
            work |= {
                "suggest 1,000 trials": partial(photopsia.suggest, model, 1000),
                "a dictionary, and its first frame": partial(photopsia.encode, model, frame),
                "a further frame, 64 × 64": partial(photopsia.encode, known, frame),
                "a further frame, 640 × 512": partial(photopsia.encode, known, video),
                "its outline": partial(photopsia.encode, known, video, outline=True),
                "a further frame, 12 megapixels": partial(photopsia.encode, known, photo),
                "30 s of scanning": partial(photopsia.encode, known, frame, scan_deg=10),
                "a still's files": photopsia.encode(known, frame).files,
            }
    rows = [(name, f"{1000 * cpu_seconds(one)[0]:,.0f}") for name, one in work.items()]
    print_table("The loop's CPU time", ("work", "ms"), rows)


def _next(model, trials):
    return photopsia.suggest(photopsia.update(model, trials))
