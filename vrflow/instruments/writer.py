"""The process in which a server writes a file for a viewer: `python -m vrflow.instruments.writer FOLDER`."""

import sys
from pathlib import Path

import msgspec
import numpy as np

from vrflow.errors import VrflowError
from vrflow.instruments.excerpt import Excerpt
from vrflow.instruments.keeping import Drawing

GIVEN = "given.npz"  # the excerpt, in the folder
MEDIA_TYPES = {
    ".h5": "application/x-hdf5",
    ".csv": "text/csv",
    ".png": "image/png",
    ".npz": "application/zip",
}


class Order(msgspec.Struct, frozen=True):
    """It comes as JSON on standard input."""

    name: str  # of the file, whose ending says what it is
    picture: Drawing  # its probes are also those of a CSV


def write(folder: Path, order: Order) -> None:
    excerpt, path = Excerpt.load(folder / GIVEN), folder / order.name
    if path.suffix == ".h5":
        excerpt.save_dataset(path)
    elif path.suffix == ".csv":
        excerpt.save_probes(path, *np.reshape(order.picture.probes, (-1, len(excerpt.space.grid.axes))).T)
    else:
        from vrflow.instruments.picture import draw

        draw(excerpt, order.picture, path)


if __name__ == "__main__":
    try:
        write(Path(sys.argv[1]), msgspec.json.decode(sys.stdin.buffer.read(), type=Order))
    except VrflowError as error:
        sys.exit(str(error))
