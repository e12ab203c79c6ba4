"""National Instruments' TDMS files, read by npTDMS."""

from pathlib import Path
from typing import Any

import numpy as np
from nptdms import TdmsFile
from numpy.typing import NDArray

from vrflow.data.logs.channels import Channels, ChannelValues, Readings, channel_names, match_channels
from vrflow.data.logs.options import LogOptions
from vrflow.data.logs.times import no_time_column, time_column
from vrflow.data.tables import TableParser, key, split_unit
from vrflow.data.units import scale_to
from vrflow.errors import InputError


def read_tdms(path: Path, channels: Channels, options: LogOptions) -> tuple[Readings, set[int], list[str]]:
    """The readings, the channels that were found, and the titles of all that the file has."""
    try:
        with TdmsFile.open(path) as file:
            stored = [channel for group in file.groups() for channel in group.channels()]
            if file.file_status.incomplete_final_segment and not any(map(len, stored)):
                raise EOFError("it ends before its first reading")
            return _read(path, stored, channels, options)
    except InputError:
        raise
    except Exception as error:  # npTDMS raises plain ones too
        raise InputError(f"{path} is damaged or cut short: {error}") from error


def _unit(channel: Any) -> str:
    stated = channel.properties.get("unit_string") or channel.properties.get("NI_UnitDescription")
    return str(stated or split_unit(channel.name)[1])


def _read(
    path: Path, stored: list[Any], channels: Channels, options: LogOptions
) -> tuple[Readings, set[int], list[str]]:
    names = channel_names(channels)
    aliases = {
        column: [c.name, key(c.name), key(split_unit(c.name)[0]), key(f"{c.group_name} {c.name}")]
        for column, c in enumerate(stored)
        if c.dtype.kind in "fiub"
    }
    found = {index: stored[column] for index, column in match_channels(path, names, aliases).items()}
    clocks = {
        index: _times(path, each, [c for c in stored if c.group_name == each.group_name], names, options)
        for index, each in found.items()
    }
    first = min((start for start, _ in clocks.values() if start is not None), default=None)
    times = {
        index: t if start is None else t + (start - first) / np.timedelta64(1, "s")
        for index, (start, t) in clocks.items()
    }
    if timeless := [found[index].name for index, own in times.items() if not np.isfinite(own).all()]:
        raise InputError(f"{path}, channel {timeless[0]}: a reading has a time that is not a finite number")
    t = next(iter(times.values()), np.empty(0))
    shared = all(np.array_equal(t, own) for own in times.values())
    if not shared:  # rounded, so that channels of different rates meet in the same rows
        times = {index: own.round(9) for index, own in times.items()}
        t = np.unique(np.concatenate(list(times.values())))
    numbers = np.full((len(t), len(found)), np.nan)
    for column, (index, each) in enumerate(found.items()):
        numbers[slice(None) if shared else np.searchsorted(t, times[index]), column] = each[
            : len(times[index])
        ]
    units = {index: (_unit(each), f"{path}, channel {each.name}") for index, each in found.items()}
    values = ChannelValues(path, channels, units, options.missing)
    values.blank(numbers)
    return (t, values(numbers)), set(found), [channel.name for channel in stored]


def _times(
    path: Path, channel: Any, group: list[Any], names: list[str], options: LogOptions
) -> tuple[Any, NDArray[np.float64]]:
    """The channel's start as a date, if it has one, and the seconds since then."""
    table = TableParser(path, ",", [each.name for each in group])
    column, given = time_column(table, names, options.time_column), channel.properties
    if column is not None and (
        options.time_column or "wf_increment" not in given or len(group[column]) == len(channel)
    ):
        clock = group[column]
        t = clock[: len(channel)]
        if t.dtype.kind == "M":
            return (t[0], (t - t[0]) / np.timedelta64(1, "s")) if len(t) else (None, np.empty(0))
        return None, t.astype(np.float64) * scale_to(
            "s", _unit(clock) or "s", f"{path}, channel {clock.name}"
        )
    if options.time_column or "wf_increment" not in given:
        raise no_time_column(table, names, options.time_column)
    seconds = scale_to("s", given.get("wf_xunit_string") or "s", f"{path}, channel {channel.name}")
    t = given.get("wf_start_offset", 0.0) + given["wf_increment"] * np.arange(len(channel))
    return given.get("wf_start_time"), t * seconds
