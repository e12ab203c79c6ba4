"""From a scene's parts to the engine for one of its models."""

import torch

from vrflow.codec.basis import Basis, decode_basis
from vrflow.data.scene_file import ModelSpec, SceneFile
from vrflow.errors import SceneError
from vrflow.fields import Layout
from vrflow.models.adapted import ModalModel
from vrflow.models.flow_model import load_flow_model
from vrflow.models.flronet import GRID_KINDS
from vrflow.models.grid_model import load_grid_model
from vrflow.pipeline.engines.engine import Engine
from vrflow.pipeline.engines.grid import GridEngine
from vrflow.pipeline.engines.modal import ModalEngine


def load_engine(
    scene: SceneFile, spec: ModelSpec, layout: Layout, resolution: int, device: torch.device
) -> tuple[Engine, Basis]:
    modal = spec.kind not in GRID_KINDS
    basis = decode_basis(scene.parts[spec.basis])
    model = (load_flow_model if modal else load_grid_model)(spec, scene.parts[spec.weights])
    if basis.shape != (len(model.reading_weight), len(spec.fields), *spec.grid().shape):
        raise SceneError("its basis and networks do not belong together")
    if isinstance(model, ModalModel):
        return ModalEngine(model, spec, basis, device), basis
    return GridEngine(model, basis, layout, resolution, device), basis
