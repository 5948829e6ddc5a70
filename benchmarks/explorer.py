"""The explorer in headless Chromium: from a key press to the new result on the page."""

import tempfile
import time
from pathlib import Path

import numpy as np

import photopsia
from benchmarks.commands import phone_photo
from benchmarks.measuring import print_table, seconds_text
from tests import browser

_CHANGES = 10
# Timed inside the page, so that the driver's polling does not count.
_WATCH = """(region) => {
  const shown = () => region.querySelector(".content").innerHTML, before = shown();
  let start;
  addEventListener("keydown", () => { start = performance.now(); }, {once: true, capture: true});
  window.taken = new Promise((resolve) => new MutationObserver((_, observer) => {
    if (region.ariaBusy === "true" || shown() === before) return;
    observer.disconnect();
    requestAnimationFrame(() => resolve((performance.now() - start) / 1000));
  }).observe(region, {subtree: true, childList: true, attributes: true, characterData: true}));
}"""


def run(options):
    rows = []
    with tempfile.TemporaryDirectory() as scratch, browser.chromium() as chromium:
        folder, start = Path(scratch), time.perf_counter()
        (folder / "server").mkdir()
        with (
            browser.explorer(folder / "server") as (address, _),
            browser.opened(chromium, address) as page,
        ):
            page.get_by_alt_text("Percept").wait_for()
            rows.append(
                (
                    "from the command to the first percept",
                    seconds_text(time.perf_counter() - start),
                    "",
                )
            )
            phone_photo(sorted(options.photos.iterdir())[0]).save(folder / "phone.jpg", quality=92)
            rows += _retina(page, folder)
            rows += _patient(page, folder)
    print_table("The explorer, in seconds", ("change", "median", "slowest"), rows)


def _retina(page, folder):
    retina, size = page.get_by_role("application"), page.get_by_role("slider", name="Size")

    def moves(name, x_deg):
        page.get_by_label("x (°)").fill(str(x_deg))
        return _timed(page, name, "Percept", retina, ["ArrowUp", "ArrowDown"])

    yield moves("moving the implant, at −10°", -10)
    yield moves("at −25°", -25)
    yield moves("at −3°", -3)
    yield moves("at the fovea", 0)
    page.get_by_label("x (°)").fill("-10")
    selectivity = page.get_by_role("slider", name="Selectivity")
    yield _timed(page, "selectivity", "Percept", selectivity, ["ArrowLeft", "ArrowRight"])
    page.locator("input[type=file]").set_input_files(folder / "phone.jpg")
    yield moves("moving, with a photo of 12 megapixels", -10)
    for _ in range(6):
        size.press("ArrowRight")
    yield moves("the same, 5° wide", -10)


def _patient(page, folder):
    page.get_by_role("tab", name="Patient").click()
    for trials in (200, 2000):
        path = photopsia.volunteer(trials=trials, seed=400).save(folder / f"{trials}.csv")
        start = time.perf_counter()
        page.locator("input[type=file]").set_input_files(path)
        page.get_by_text(f"{4 * trials:,} seen and unseen").wait_for()
        yield f"loading {trials:,} trials a contact", seconds_text(time.perf_counter() - start), ""
    current = page.get_by_role("slider", name="Current")
    yield _timed(page, "a pulse's current", "Prediction", current, ["Home", "End"])
    yield _timed(page, "a stroke", "Schedule", page.get_by_role("application"), ["Shift+ArrowDown"])


def _timed(page, name, region, control, keys):
    times = []
    control.focus()
    for number in range(_CHANGES):
        page.wait_for_timeout(500 if number == 0 else 50)
        page.wait_for_function("!document.querySelector('[aria-busy=true]')")
        page.get_by_role("region", name=region, exact=True).evaluate(_WATCH)
        page.keyboard.press(keys[number % len(keys)])
        times.append(page.evaluate("window.taken"))
    return name, seconds_text(np.median(times)), seconds_text(max(times))
