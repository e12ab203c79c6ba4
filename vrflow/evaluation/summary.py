"""The results of `evaluate` as tables of text."""

from typing import Any

Table = tuple[str, list[list[str]]]  # a title, and rows of which the first is the header


def _cells(summary: dict[str, Any]) -> list[str]:
    formats = {"mae": ".3g", "rmse": ".3g", "coverage": ".1%", "outside": ".1%", "distrusted": ".1%"}
    return ["-" if summary[key] is None else format(summary[key], form) for key, form in formats.items()]


def headline(results: dict[str, Any]) -> str:
    runs = "its test runs" if results["held_out"] else "all its runs, since none is marked as held out"
    units = f" in {results['units']}" if results["units"] else ""
    fields = ", ".join(results["fields"]) if len(results["fields"]) > 2 else " and ".join(results["fields"])
    return (
        f"{results['scene']} ({results['model']}) on {results['dataset']}, {runs}. "
        f"Errors of {fields}{units}, over the fluid."
    )


def tables(results: dict[str, Any]) -> list[Table]:
    columns = ["MAE", "RMSE", "Within its bound", "Flagged outside", "Sensor left out"]
    groups = {"": results}
    if changing := results["changing"]:
        share = changing["share_of_inflow"]
        remark = "" if share is None else f" (clean: {share:.2%} of the mean inflow)"
        groups = {", steady runs": results, f", runs whose inputs change{remark}": changing}
    found = []
    for label, group in groups.items():
        cases = [[case["case"], *_cells(case)] for case in group["cases"]]
        leads = [[f"{lead['lead']:+g}", *_cells(lead)[:3]] for lead in group["leads"]]
        found += [
            (f"At the newest reading{label}", [["Readings", *columns], *cases]),
            (f"Inside the window and ahead{label.partition(' (')[0]}", [["Lead, s", *columns[:3]], *leads]),
        ]
    return [*found, ("By run", [["Run", *columns], *([run["run"], *_cells(run)] for run in results["runs"])])]
