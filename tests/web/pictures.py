"""What a flat screen should show, worked out from the docs and the Python client."""

import numpy as np


def pixels_of(points, viewpoint, box):
    """Where docs/layers.md puts these points of the world on a flat screen."""
    forward = np.subtract(viewpoint.target, viewpoint.eye)
    right = np.cross(forward, (0, 1, 0))
    axes = np.array([right, np.cross(right, forward), forward])
    x, y, depth = (axes / np.linalg.norm(axes, axis=1)[:, None]) @ (points - np.array(viewpoint.eye)).T
    focal = min(box["height"], box["width"] / 1.55) / 2 / np.tan(np.radians(22.5))
    return box["x"] + box["width"] / 2 + focal * x / depth, box["y"] + box["height"] / 2 - focal * y / depth


def on_plane(layer, a, b):
    return layer.plane.origin + np.outer(a, layer.plane.x) + np.outer(b, layer.plane.y)


def field_layer(client):
    return next(layer for layer in client.scene.layers if layer.id == "field")


def colors_at(picture, points, viewpoint, box=None):
    """`box` is the part of the picture that the scene fills, if not all of it."""
    box = box or {"x": 0, "y": 0, "width": picture.shape[1], "height": picture.shape[0]}
    x, y = pixels_of(points, viewpoint, box)
    return picture[y.astype(int), x.astype(int)]


def color_error(picture, client, frame, view, values, cells, box=None):
    """The median, over `cells`, of how far the picture is from a view's or a scale's colours for `values`."""
    layer = field_layer(client)
    scale = next(each.scale for each in layer.views if each.label == view) if isinstance(view, str) else view
    stops = np.array([list(bytes.fromhex(stop[1:7])) for stop in client.scene.colormaps[scale.colormap]])
    levels = np.linspace(scale.low, scale.high, len(stops))
    expected = np.transpose([np.interp(values[cells], levels, channel) for channel in stops.T])
    rows, columns = np.nonzero(cells)
    points = on_plane(layer, frame.grid.x[columns], frame.grid.y[rows])
    return np.median(np.abs(colors_at(picture, points, client.scene.viewpoint, box) - expected).max(1))


def middle_of(picture, box, wanted):
    """The mean point of the pixels in `box` whose red, green and blue are as wanted."""
    left, top = int(box["x"]) + 4, int(box["y"]) + 4  # inside the ring that shows the focus
    part = picture[top : top + int(box["height"]) - 8, left : left + int(box["width"]) - 8].astype(int)
    rows, columns = np.nonzero(wanted(*np.moveaxis(part, 2, 0)))
    assert len(rows) > 20
    return np.array([left + columns.mean(), top + rows.mean()]) + 0.5
