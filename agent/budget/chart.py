"""Draws an answer: lines for a series, and bars for anything else. Needs the extra `chart`."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING

from agent.budget.figures import Figure
from agent.budget.findings import Drawing, Findings, Point
from agent.budget.wording import Wording

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_BARS = 40
MAX_LINES = 10
_WIDTH = 9  # inches
_BLUE, _ORANGE, _GREY = "#2b6a99", "#d9772b", "#555555"
_SCALES = ((10**9, "word.billions"), (10**6, "word.millions"))


def write_chart(findings: Findings, path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure as Picture

    say = Wording("en" if findings.english else "pt")
    drawing = findings.drawing or _drawing_of(findings.figures, say)
    is_lines = drawing.is_series and len({point.series for point in drawing.points}) <= MAX_LINES
    points = drawing.points if is_lines else _fitting(drawing.points)
    largest = max(abs(point.value) for point in points)
    scale, name = next(((s, say(key)) for s, key in _SCALES if largest >= 2 * s), (1, ""))
    unit = f"{drawing.unit} {name}".strip() + drawing.per
    cut = [say("answer.drawn", count=len(points))] if points != drawing.points else []
    notes = [say("answer.note", text=note) for note in findings.notes]
    sources = say.sources([source for figure in findings.figures for source in figure.sources])
    footer = "\n".join(fill(line, 150) for line in [*cut, *findings.coverage, *notes, *sources])
    height = (4 if is_lines else 0.8 + 0.27 * len(points)) + 1 + 0.13 * footer.count("\n")
    # An SVG keeps its text as text, and "R$" starts no formula.
    with matplotlib.rc_context({"svg.fonttype": "none", "text.parse_math": False}):
        picture = Picture((_WIDTH, height), layout="constrained")
        axes = picture.subplots()
        (_lines if is_lines else _bars)(axes, points, scale, unit, say)
        axes.spines[["top", "right"]].set_visible(False)
        title = f"{drawing.title}\n{fill(drawing.details, 95)}"
        picture.suptitle(title, x=0.01, ha="left", fontsize=12)
        picture.supxlabel(footer, x=0.01, ha="left", fontsize=7.5, color=_GREY)
        picture.savefig(path, dpi=150)


def _fitting(points: tuple[Point, ...]) -> tuple[Point, ...]:
    return tuple(point for at, point in enumerate(points) if at < MAX_BARS or point.is_focus)


def _bars(axes: "Axes", points: Sequence[Point], scale: int, unit: str, say: Wording) -> None:
    places = range(len(points))
    colours = [_ORANGE if point.is_focus else _BLUE for point in points]
    bars = axes.barh(places, [float(point.value / scale) for point in points], color=colours)
    axes.bar_label(bars, [say.decimal(point.value / scale) for point in points], padding=3)
    axes.set_yticks(places, [" · ".join(filter(None, [it.label, it.series])) for it in points])
    axes.set(xlabel=unit, xticks=[], ylim=(len(points) - 0.4, -0.6))
    axes.margins(x=0.14)


def _lines(axes: "Axes", points: Sequence[Point], scale: int, unit: str, say: Wording) -> None:
    by_series: dict[str, dict[int, Point]] = defaultdict(dict)
    for point in points:
        by_series[point.series][int(point.label)] = point
    held = [int(point.label) for point in points]
    years = range(min(held), max(held) + 1)
    for name, line in by_series.items():
        # A year with no figure breaks the line: it is neither zero nor between its neighbours.
        values = [float(line[year].value / scale) if year in line else "nan" for year in years]
        axes.plot(years, list(map(float, values)), marker="o", label=name)
        for year, point in line.items() if len(by_series) == 1 else ():
            value = point.value / scale
            above = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center"}
            axes.annotate(say.decimal(value), (year, float(value)), **above)  # type: ignore[arg-type]
    if len(by_series) > 1:
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    axes.axhline(0, color=_GREY, linewidth=0.8)
    axes.margins(y=0.1)
    axes.set(ylabel=unit, xticks=years)
    axes.yaxis.set_major_formatter(lambda value, _: say.number(f"{value:.10g}"))
    axes.grid(axis="y", alpha=0.3)


def _drawing_of(figures: Sequence[Figure], say: Wording) -> Drawing:
    """An LLM does not say what to draw, so the figures that it cited are drawn as filed."""
    figures = [figure for figure in figures if figure.amount is not None]
    is_each = all(figure.per_capita is not None for figure in figures)
    rows = [
        (
            say.years(one.years),
            str(one.town or one.group or say("word.towns")),
            say.function(one.account.code, one.account.name),
            say(f"stage.{one.stage}"),
        )
        for one in figures
    ]
    varies = [len(set(column)) > 1 for column in zip(*rows, strict=True)]
    points = []
    for figure, row in zip(figures, rows, strict=True):
        label, *series = [word for word, it in zip(row, varies, strict=True) if it] or [row[1]]
        value = figure.per_capita if is_each else figure.amount
        assert value is not None
        points.append(Point(label, value, " · ".join(series)))
    per = f" {say('word.per_capita')}" if is_each else ""
    details = " · ".join(word for word, it in zip(rows[0], varies, strict=True) if not it)
    is_series = varies[0] and all(figure.year for figure in figures)
    return Drawing(say("measure.amount") + per, details, "R$", per, is_series, tuple(points))
