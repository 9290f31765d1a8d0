"""The README's figure. It is drawn in the peers' environment, which has Matplotlib."""

import json

from matplotlib import pyplot
from matplotlib.ticker import NullFormatter


def draw(file: str, systems: str) -> None:
    """`systems` is JSON: for each name, tokens a second and F1."""
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.family": "sans-serif"})
    figure, axes = pyplot.subplots(figsize=(7, 3.4), layout="constrained")
    for name, (speed, f1) in json.loads(systems).items():
        axes.scatter(speed, f1, color="#1d5fbf" if name.startswith("Tagmill") else "#777777", zorder=2)
        place = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center"}
        axes.annotate(name, (speed, f1), fontsize=9, **place)
    axes.set(xscale="log", xlabel="Tokens a second on one core", ylabel="F1 on English web text")
    axes.margins(x=0.2, y=0.18)
    ticks = [tick for tick in (1e2, 1e3, 1e4, 1e5, 1e6) if axes.get_xlim()[0] < tick < axes.get_xlim()[1]]
    axes.set_xticks(ticks, [f"{tick:,.0f}" for tick in ticks])
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#eeeeee")
    figure.savefig(file, metadata={"Date": None})
