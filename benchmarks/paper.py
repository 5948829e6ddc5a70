"""The rest of the cone paper: its networks, `learned`, and selectivity."""

import time

import numpy as np

import photopsia
from benchmarks.decoders import DESIGN, TEST, TRAIN
from benchmarks.measuring import print_findings, print_table
from photopsia.app.assembly.responses import Responses
from photopsia.app.seeing.files.photos import survey
from photopsia.common.parallel import Workers
from photopsia.evaluation.patches import PatchDataset
from photopsia.evaluation.scores import Scorer

OTHER_DESIGNS = {
    "the default": {},
    "the fovea": {"x_deg": 0},
    "−15°": {"x_deg": -15},
    "a tenth of the light": {"luminance_cd_m2": 10},
    "a hundredth of the light": {"luminance_cd_m2": 1},
    "−30°, field optics": {"x_deg": -30, "optics": "field"},
    "0.6 m": {"distance_m": 0.6},
    "0.1° pixels, 4° wide": {"dpi": 58, "size_deg": 4},
    "no noise": {"noise": False},
}


def networks(options):
    table = photopsia.study(photos=options.photos, design=DESIGN, decoders="mlp,cnn").table
    rows = [
        (
            r.decoder,
            *(f"{v:.0f}" for v in (r.test_mse, r.train_mse, r.seconds)),
            f"{r.test_ssim:.3f}",
        )
        for r in table[:2].itertuples()
    ]
    print_table("The networks", ("decoder", "MSE", "training MSE", "seconds", "SSIM"), rows)


def learned(options):
    workers, rows = Workers(2), []
    designs = {name: DESIGN.replace(**settings) for name, settings in OTHER_DESIGNS.items()}
    pictures = survey(options.photos, workers).pictures
    windows = PatchDataset(
        pictures, [d.viewing for d in designs.values()], (TRAIN, TEST), 0, workers
    )
    for name, design in designs.items():
        eye = photopsia.Eye(design)
        counts = [
            Responses(eye, eye.viewing, windows, 0)(batch).counts
            for batch in windows.batches("test")
        ]
        targets = [windows.frames(batch, design.window_shape) for batch in windows.batches("test")]
        scorer, scores = Scorer(np.concatenate(targets)), []
        for make in (lambda eye: photopsia.Bayes(eye, windows.prior), photopsia.Learned):
            start = time.perf_counter()
            percepts = np.concatenate(list(workers.map(make(eye).predict, counts, "")))
            seconds = time.perf_counter() - start
            scores.append(np.mean(scorer.score(percepts)[:2], axis=1))
        both = (f"{mse:.1f} / {ssim:.4f}" for mse, ssim in scores)
        rows.append((name, *both, f"{scores[1][0] / scores[0][0]:.2f}", f"{seconds:.1f}"))
    header = ("design", "bayes", "learned", "ratio", "seconds for learned")
    print_table(f"learned: MSE / SSIM on {TEST:,} windows", header, rows)


def selectivity(options):
    start = time.perf_counter()
    result = photopsia.study("selectivity", photos=options.photos)
    seconds = time.perf_counter() - start
    rows = [
        (f"{r.x_deg:g}", f"{r.selectivity:g}", r.brain, f"{r.test_mse:.0f}", f"{r.test_ssim:.3f}")
        for r in result.table.query("decoder == 'bayes'").itertuples()
    ]
    header = ("x (°)", "selectivity", "brain", "MSE", "SSIM")
    print_table(f"The preset selectivity, in {seconds:.0f} s", header, rows)
    print_findings(next(line for line in str(result).splitlines() if "position matter" in line))
