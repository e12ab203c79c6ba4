"""docs/encodings.md in plain loops, sharing no code with vrflow, so that the page itself is tested."""

import struct
import zlib
from itertools import product


def packed(data, n):
    raw = zlib.decompress(data, -15)
    large = iter(struct.unpack(f"<{raw[:n].count(255)}I", raw[n:]))
    return [next(large) if byte == 255 else byte for byte in raw[:n]]


def signed(z):
    return (z >> 1) ^ -(z & 1)


def sparse(data, offset):
    n, length = struct.unpack_from("<II", data, offset)
    both = packed(data[offset + 8 : offset + 8 + length], 2 * n) if n else []
    entries, place = {}, -1
    for gap, value in zip(both[:n], both[n:], strict=True):
        place += 1 + gap
        entries[place] = signed(value)
    return entries, offset + 8 + length


def knots(update, modes, previous):
    count = len(update["coarse"])
    flat = [signed(z) for z in packed(update["data"], count * modes)]
    rows = [flat[k * modes : (k + 1) * modes] for k in range(count)]
    for n in update["sums"]:
        for m in range(min(n, modes)):
            for k in range(1, count):
                rows[k][m] += rows[k - 1][m]
    for k, b in enumerate(update["coarse"]):
        for m in range(modes):
            if update["shift"] is not None:
                rows[k][m] += (
                    previous[min(k + update["shift"], len(previous) - 1)][m] + ((1 << b) >> 1)
                ) >> b
            rows[k][m] <<= b
    return rows


def lift(grid, cells):
    even, odd = cells[0::2], cells[1::2]

    def at(half, i):
        return grid[half[min(max(i, 0), len(half) - 1)]]

    for i in range(len(even) if odd else 0):
        grid[even[i]] -= (9 * (at(odd, i - 1) + at(odd, i)) - at(odd, i - 2) - at(odd, i + 1) + 16) >> 5
    for i in range(len(odd)):
        grid[odd[i]] += (9 * (at(even, i) + at(even, i + 1)) - at(even, i - 1) - at(even, i + 2) + 8) >> 4


def plane(coefficients, ny, nx):
    grid = {}

    def band(y0, x0, d, weight):
        for y in range(y0, ny, d):
            for x in range(x0, nx, d):
                grid[y * nx + x] = next(coefficients) * weight

    band(0, 0, 32, 10)
    for s in (16, 8, 4, 2, 1):
        band(0, s, 2 * s, 256 // s)
        band(s, 0, 2 * s, 256 // s)
        band(s, s, 2 * s, 384 // s)
        for y in range(0, ny, s):
            lift(grid, [y * nx + x for x in range(0, nx, s)])
        for x in range(0, nx, s):
            lift(grid, [y * nx + x for y in range(0, ny, s)])
    return grid


def rounded(value, form):
    return struct.unpack(form, struct.pack(form, value))[0]


def textures(blob):
    _, count, fields, ny, nx, fix_weight = struct.unpack_from("<4s5H", blob)
    units = struct.unpack_from(f"<{count * fields}f", blob, 14)
    solid, offset = sparse(blob, 14 + 4 * len(units))
    listed, offset = sparse(blob, offset)
    fixes, _ = sparse(blob, offset)
    coefficients = (listed.get(place, 0) for place in range(len(units) * ny * nx))
    values = []
    for unit in units:
        grid = plane(coefficients, ny, nx)
        for cell in range(ny * nx):
            fix = fixes.get(len(values))
            integer = 0 if fix == 0 or cell in solid else grid[cell] + (fix or 0) * fix_weight
            values.append(rounded(min(max(rounded(rounded(integer, "f") * unit, "f"), -65504), 65504), "e"))
    return values


def basis(blob):
    """Its modes, one after another."""
    if blob[:4] == b"VRT1":
        return textures(blob)
    _, modes, fields, nz, ny, nx, sz, sy, sx, smooth = struct.unpack_from("<4s8HI", blob)
    _, offset = sparse(blob, 24)

    def take(n):
        nonlocal offset
        start, offset = offset + 4, offset + 4 + struct.unpack_from("<I", blob, offset)[0]
        return packed(blob[start:offset], n)

    corners = list(product(range(0, nz, sz), range(0, ny, sy), range(0, nx, sx)))
    places = list(product(range(fields), range(sz), range(sy), range(sx)))
    counts = take(len(corners) + modes)
    owners = [corner for corner, count in zip(corners, counts, strict=False) for _ in range(count)]
    levels, mode_levels = take(len(owners)), counts[len(corners) :]
    local, mix = map(signed, take(len(owners) * len(places))), take(modes * len(owners))
    values = [0.0] * (modes * fields * nz * ny * nx)
    for at, row in enumerate(sorted(range(len(owners)), key=lambda row: -levels[row])):
        integers = [next(local) for _ in places]
        for axis, stride in ((3, 1), (2, sx), (1, sx * sy)) if at < smooth else ():
            for i, place in enumerate(places):
                integers[i] += integers[i - stride] if place[axis] else 0
        shares = [half(signed(mix[m * len(owners) + at]), mode_levels[m]) for m in range(modes)]
        for (field, *within), integer in zip(places, integers, strict=True):
            z, y, x = (start + step for start, step in zip(owners[row], within, strict=True))
            for m, share in enumerate(shares if z < nz and y < ny and x < nx else ()):
                values[(((m * fields + field) * nz + z) * ny + y) * nx + x] += share * half(
                    integer, levels[row]
                )
    return values


def half(integer, level):
    return rounded(min(max(rounded(integer, "f") * 2.0**-level, -65504), 65504), "e")
