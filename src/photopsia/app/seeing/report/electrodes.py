"""The report of the preset `electrodes`."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from photopsia.app.seeing.report import labels
from photopsia.app.seeing.report.ablation import CONDITIONS, Ablation
from photopsia.app.seeing.report.answers import lead_decoder
from photopsia.app.seeing.report.study import shared_values
from photopsia.app.studies.outcomes import Findings
from photopsia.app.studies.presets import ABLATIONS
from photopsia.common.report.colours import PALETTE
from photopsia.common.report.figures import png
from photopsia.common.report.pages import render


def electrodes_page(findings: Findings) -> bytes:
    """The answer, its table, the percepts, and how it moves with the assumed constants."""
    ablation = Ablation(findings, lead_decoder(findings))
    return render(
        __package__,
        "electrodes.html",
        **shared_values(findings),
        ablation=ablation,
        conditions=list(CONDITIONS),
        variations=png(variations_figure(findings)),
    )


def variations_figure(findings: Findings) -> Figure:
    """The same as `draw_variations`, in a figure that is tall enough for its rows."""
    figure = Figure(layout="constrained")
    axes = draw_variations(figure.subplots(), findings)
    figure.set_size_inches(9, 0.24 * len(axes.get_yticks()) + 1)
    return figure


def draw_variations(axes: Axes, findings: Findings) -> Axes:
    """R² under each ablation, with a row for each changed constant."""
    ablation = Ablation(findings, lead_decoder(findings))
    variations, assumed = ablation.variations(), ablation.places[-1]
    rows = range(len(variations))
    for name, colour in zip(ABLATIONS, PALETTE, strict=False):
        scores = [variation.scores[name] for variation in variations]
        axes.axvline(scores[0].value, color=colour, linewidth=0.8, alpha=0.5)
        axes.plot([score.value for score in scores], rows, "o", color=colour, label=name)
        for row, score in enumerate(scores):
            axes.plot(score.interval or (), (row, row) if score.interval else (), color=colour)
    names = [
        f"{v.constant} = {labels.value_text(v.value)} (assumed {assumed.settings[v.constant]:g})"
        for v in variations[1:]
    ]
    axes.set_yticks(rows, ["all as assumed", *names], fontsize=8)
    axes.set(ylim=(len(variations) - 0.5, -0.5), xlim=(min(0, axes.dataLim.xmin), 1), xlabel="R²")
    axes.grid(axis="y", alpha=0.2)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return axes
