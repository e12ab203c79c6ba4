"""The results of `evaluate` as one HTML file with its plots inside, and as JSON."""

import base64
import io
import json
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from vrflow.evaluation.summary import headline, tables
from vrflow.fields import Floats, Grid, positions, scored_fields
from vrflow.files import atomic_output
from vrflow.pipeline.pipeline import Pipeline

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1100px; margin: 2em auto; padding: 0 1em;
  color: #1c2530 }
img { width: 100% } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em 1em; text-align: right; border-bottom: 1px solid #d8dee5 }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
"""


def write_report(
    path: Path,
    results: dict[str, Any],
    caption: str,
    truth: Floats,
    estimate: Floats | None,
    pipeline: Pipeline,
    overwrite: bool,
) -> None:
    title = escape(f"{results['scene']}: evaluation")
    body = [f"<h1>{title}</h1><p>{escape(headline(results))}</p>"]
    if estimate is not None:
        body += [
            f"<h2>{escape(caption)}</h2>",
            _image(_maps(truth, estimate, pipeline), "Fields and their errors"),
        ]
    body += ["<h2>What the error depends on</h2>", _image(_curves(results), "Error curves")]
    for heading, rows in tables(results):
        lines = (
            "".join(f"<t{'dh'[i == 0]}>{escape(c)}</t{'dh'[i == 0]}>" for c in row)
            for i, row in enumerate(rows)
        )
        body.append(f"<h2>{heading}</h2><table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>")
    page = (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    )
    with atomic_output(path, overwrite) as partial:
        partial.write_text(page + "\n".join(body), encoding="utf-8")
        partial.with_suffix(".json").write_text(json.dumps(results, indent=2), encoding="utf-8")


def _image(figure: Figure, description: str) -> str:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110)
    return (
        f'<img alt="{description}" src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">'
    )


def _plain(text: str) -> str:
    return text.replace("$", r"\$")  # matplotlib would read it as mathematics


def _maps(truth: Floats, estimate: Floats, pipeline: Pipeline) -> Figure:
    grid, spec = pipeline.grid, pipeline.spec
    sensors, where = positions(spec.layout, grid), ""
    if grid.z is not None:  # a volume is shown where it is least well known
        misses = np.nansum(np.abs(estimate - truth)[scored_fields(spec.fields)] * grid.mask, (0, 2, 3))
        layer = int(misses.argmax())
        sensors, where = (
            sensors[abs(sensors[:, 2] - grid.z[layer]) <= grid.spacing[2]],
            f" at z = {grid.z[layer]:.3g} m",
        )
        grid, truth, estimate = Grid(grid.x, grid.y, grid.mask[layer]), truth[:, layer], estimate[:, layer]
    left, right, bottom, top = grid.extent
    height = float(np.clip(3.1 * (top - bottom) / (right - left), 1, 4)) + 0.6
    figure = Figure((12, height * len(truth)), layout="constrained")
    for axes, field, real, found in zip(
        figure.subplots(len(truth), 3, squeeze=False), spec.fields, truth, estimate, strict=True
    ):
        low, high = np.nanpercentile(real[grid.mask], [0.2, 99.8])
        worst = np.nanpercentile(abs(found - real)[grid.mask], 99.8)
        panels = (
            ("true", real, "viridis", low, high),
            ("estimated", found, "viridis", low, high),
            ("error", found - real, "RdBu_r", -worst, worst),
        )
        for ax, (name, values, colours, least, most) in zip(axes, panels, strict=True):
            shown = np.where(grid.mask, values, np.nan)
            image = ax.imshow(shown, colours, vmin=least, vmax=most, origin="lower", extent=grid.extent)
            ax.set(title=_plain(f"{field.name}, {name}{where}"), xticks=[], yticks=[], facecolor="0.6")
            figure.colorbar(image, label=_plain(field.units), shrink=0.8)
        axes[1].plot(*sensors.T[:2], "o", mfc="w", mec="k", ms=4)
    return figure


def _curves(results: dict[str, Any]) -> Figure:
    def cases(kind: str, factor: float = 1) -> list[tuple[float, dict[str, Any]]]:
        return [
            (factor * case["amount"], case) for case in results["cases"] if case["kind"] in ("clean", kind)
        ]

    runs = [run for run in results["runs"] if not run["changing"]] or results["runs"]
    driver = next(iter(runs[0]["inputs"]), None)
    by_input = driver is not None and all(driver in run["inputs"] for run in runs)
    by_run = [(run["inputs"][driver] if by_input else number, run) for number, run in enumerate(runs, 1)]
    curves = {
        _plain(driver if driver and by_input else "run"): sorted(by_run, key=lambda point: point[0]),
        "sensors lost": cases("lost"),
        "noise, %": cases("noise", 100),
        "place in the window, s": [(lead["lead"], lead) for lead in results["leads"] if lead["lead"] <= 0],
        "look-ahead, s": [(lead["lead"], lead) for lead in results["leads"] if lead["lead"] >= 0],
    }
    curves = {label: points for label, points in curves.items() if len(points) > 1}
    figure = Figure((12, 2.8), layout="constrained")
    for ax, (label, points) in zip(
        figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True
    ):
        for key, name, style in (
            ("mae", "mean absolute error", "o-"),
            ("bound", "its stated 90% bound", "--"),
        ):
            ax.plot([x for x, _ in points], np.array([s[key] for _, s in points], float), style, label=name)
        ax.set(xlabel=label, ylim=(0, None))
        ax.locator_params(nbins=4)
        ax.grid(alpha=0.3)
    figure.axes[0].set_ylabel(_plain(results["units"]))
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False
    )
    return figure
