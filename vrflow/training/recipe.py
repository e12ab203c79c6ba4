"""The `[train]` table of a config. Whatever is left out is chosen from the data."""

from typing import Annotated

from msgspec import Meta

from vrflow.config import Settings
from vrflow.models.forecaster import ATTENTION_HEADS, Memory

Count = Annotated[int, Meta(gt=0)]
Depth = Annotated[int, Meta(ge=0, le=16)]
Positive = Annotated[float, Meta(gt=0)]


class TrunkSizes(Settings, frozen=True):
    width: Count
    depth: Depth
    waves: Count


class ReconstructorSizes(Settings, frozen=True):
    width: Count
    depth: Depth
    trunk: TrunkSizes
    summary: Count = 64  # the width of the GRU that reads the memory, if there is one


class CoreSizes(Settings, frozen=True):
    width: Count
    hidden: Count
    tcn: Depth = 2
    memory: Memory = "lstm"
    kan: bool = True

    def __post_init__(self) -> None:
        if self.memory == "transformer" and self.hidden % ATTENTION_HEADS:
            raise ValueError(f"a transformer's hidden must be a multiple of {ATTENTION_HEADS}")


class ForecasterSizes(Settings, frozen=True):
    read_modes: Count
    features: Count
    core: CoreSizes
    trunk: TrunkSizes


class Recipe(Settings, frozen=True):
    sensors: str | Count | None = None  # a layout file beside the config, or how many to place
    rank: Annotated[int, Meta(gt=0, le=1024)] | None = None
    rounding: Positive = 0.3  # the stored basis's rounding error, as a share of its truncation error
    basis_megabytes: Annotated[float, Meta(gt=0, le=256)] = 200.0  # the most that a client reads to expand it
    frames: Annotated[int, Meta(ge=2, le=64)] = 5
    frame_spacing: Positive | None = None
    memory: Annotated[int, Meta(ge=0, le=512)] | None = None  # spans, each half a frame spacing or more
    horizon: Positive | None = None
    knots: Annotated[int, Meta(ge=2, le=128)] | None = None  # from now to the horizon
    reading_interval: Positive | None = None
    reconstructor: ReconstructorSizes | None = None
    forecaster: ForecasterSizes | None = None
    steps: Count | None = None
    forecaster_steps: Count | None = None
    batch: Count | None = None
    learning_rate: Positive = 3e-3
    weight_decay: Annotated[float, Meta(ge=0)] = 0.01
    vorticity_weight: Annotated[float, Meta(ge=0)] = 0.0
    kan_penalty: Annotated[float, Meta(ge=0)] = 0.01
    seed: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] = 0
