"""A square post on a floor, whose wake OpenFOAM computes in three dimensions.

`python -m benchmarks.offline.openfoam_post FOLDER` leaves two cases there: `post`, and `later` with the last
second, for scoring. It needs `blockMesh` and `icoFoam` on the PATH, four minutes of one core, and 3 GB.
"""

import itertools
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.rigs.openfoam import SCHEMES, SOLUTION

# The post fills the middle block on the floor. It is 20 mm wide and 70 mm tall, and stands off centre.
EDGES = ((-0.07, -0.01, 0.01, 0.21), (-0.06, -0.01, 0.01, 0.07), (0, 0.07, 0.11))
CELLS = ((10, 8, 38), (10, 8, 12), (17, 7))
GRADING = ((0.22, 1, 3.5), (0.3, 1, 3.3), (1, 2))
POST = (1, 1, 0)
SPEED, VISCOSITY = 1.0, 8e-5  # a Reynolds number of 250
STEP, INTERVAL, END = 1.25e-3, 0.01, 7.7
KEPT, HELD_OUT = 700, 100  # times


def solve(case):
    """Leave the last `KEPT` times in the folder `case`, by which the start has washed out."""
    free = "{ type zeroGradient; }"
    files = {
        "system/blockMeshDict": _mesh(),
        "system/fvSchemes": SCHEMES,
        "system/fvSolution": SOLUTION,
        "system/controlDict": f"""startFrom startTime; startTime 0; stopAt endTime; endTime {END};
            deltaT {STEP}; writeFormat binary; purgeWrite {KEPT};
            writeControl timeStep; writeInterval {round(INTERVAL / STEP)};""",
        "constant/transportProperties": f"nu {VISCOSITY};",
        # A sideways start sets off the shedding.
        "0/U": f"""dimensions [0 1 -1 0 0 0 0]; internalField uniform ({SPEED} 0 0);
            boundaryField {{ inlet {{ type uniformFixedValue; uniformValue table
            ((0 ({SPEED} {0.4 * SPEED} 0)) (0.1 ({SPEED} 0 0))); }} outlet {free}
            open {{ type slip; }} walls {{ type noSlip; }} }}""",
        "0/p": f"""dimensions [0 2 -2 0 0 0 0]; internalField uniform 0; boundaryField {{ inlet {free}
            outlet {{ type fixedValue; value uniform 0; }} open {free} walls {free} }}""",
    }
    for name, text in files.items():
        kind = {"0/U": "volVectorField", "0/p": "volScalarField"}.get(name, "dictionary")
        (path := case / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f"FoamFile {{ version 2.0; format ascii; class {kind}; object {path.name}; }}\n{text}\n"
        )
    for command in ("blockMesh", "icoFoam"):
        with (case / f"log.{command}").open("w") as log:
            subprocess.run(command, cwd=case, check=True, stdout=log)


def _mesh():
    corners = list(itertools.product(*(range(len(edges)) for edges in EDGES)))
    ring = ((0, 0), (1, 0), (1, 1), (0, 1))

    def listed(items):
        return f"({' '.join(map(str, items))})"

    def along(table, place):
        return listed(row[index] for row, index in zip(table, place, strict=True))

    def face(axis, level):
        """The blocks' faces at that edge of an axis."""
        others = [range(len(cells)) for other, cells in enumerate(CELLS) if other != axis]
        for a, b in itertools.product(*others):
            places = [[a + i, b + j] for i, j in ring]
            yield listed(corners.index((*place[:axis], level, *place[axis:])) for place in places)

    blocks = [
        f"hex {listed(corners.index((x + i, y + j, z + k)) for k in (0, 1) for i, j in ring)} "
        f"{along(CELLS, (x, y, z))} simpleGrading {along(GRADING, (x, y, z))}"
        for x, y, z in itertools.product(*(range(len(cells)) for cells in CELLS))
        if (x, y, z) != POST
    ]
    return f"""vertices {listed(along(EDGES, corner) for corner in corners)}; blocks {listed(blocks)};
        defaultPatch {{ name walls; type wall; }}
        boundary ( inlet {{ type patch; faces {listed(face(0, 0))}; }}
        outlet {{ type patch; faces {listed(face(0, 3))}; }}
        open {{ type patch; faces {listed([*face(1, 0), *face(1, 3), *face(2, 2)])}; }} );"""


def hold_out(case, later):
    shutil.copytree(case / "constant", later / "constant")
    for folder in sorted(case.glob("[0-9]*"), key=lambda folder: float(folder.name))[-HELD_OUT:]:
        folder.rename(later / folder.name)


if __name__ == "__main__":
    solve(post := Path(sys.argv[1], "post"))
    hold_out(post, post.with_name("later"))
