"""A scene file's settings, and the logic that they name."""

import pkgutil
import sys
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import msgspec

import vrflow.scenes
from vrflow.config import validate
from vrflow.data.scene_file import SceneFile
from vrflow.errors import SceneError
from vrflow.scenes.logic import Logic
from vrflow.solvers.bodies.mesh_file import with_body_read

_OWN_MODULE = "vrflow_logic"


class _FreshLoader(SourceFileLoader):
    """It caches no bytecode, which would litter the user's folder and miss an edit within the same second."""

    def set_data(self, *_: Any, **__: Any) -> None:
        pass


class SceneSettings(msgspec.Struct, frozen=True):
    """The keys that the server reads. The rest are the logic's options."""

    title: str = ""
    logic: str = "flow"
    time_scale: Annotated[float, msgspec.Meta(gt=0, le=1e9)] | None = None  # for the tunnel and for logs
    tunnel: dict[str, Any] | None = None
    warm_up: Annotated[float, msgspec.Meta(ge=0, le=1e6)] | None = None  # scene seconds


def read_settings(scene: SceneFile) -> tuple[SceneSettings, dict[str, Any]]:
    settings = validate(scene.settings, SceneSettings, f"the settings of the scene {scene.name}")
    return settings, _options(scene.settings)


def checked_settings(table: object, config: Path) -> dict[str, Any]:
    """A config's `[scene]` table. A module that it names is not run, so that one's options go unchecked."""
    source = f"{config} [scene]"
    settings = with_body_read(validate(table, dict[str, Any], source), config.parent)
    name = validate(settings, SceneSettings, source).logic
    if is_module(name):
        if not (config.parent / name).is_file():
            raise SceneError(f"{source}: the logic {config.parent / name} does not exist")
    elif options := builtin_logic(name).Options:
        validate(_options(settings), options, source, beside=SceneSettings)
    return settings


def _options(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in SceneSettings.__struct_fields__}


def is_module(name: str) -> bool:
    return name.endswith(".py")


def builtin_module(name: str) -> ModuleType:
    """A module of this package. A scene file is data, so it can name no other code."""
    if is_module(name):
        raise SceneError(
            f"this scene's logic is the module {name!r}, which runs only if you give that file with --logic"
        )
    if name not in {module.name for module in pkgutil.iter_modules(vrflow.scenes.__path__)}:
        raise SceneError(f"vrflow has no scene logic {name!r}; name a module of your own with its .py")
    return import_module(f"vrflow.scenes.{name}")


def chosen_module(choice: str) -> ModuleType:
    """A built-in logic's name, or the user's own Python file."""
    if not is_module(choice):
        return builtin_module(choice)
    if not Path(choice).is_file():
        raise SceneError(f"no logic {choice}: there is no such file")
    loader = _FreshLoader(_OWN_MODULE, choice)
    spec = spec_from_file_location(_OWN_MODULE, choice, loader=loader)
    assert spec is not None
    # It stays in sys.modules, where the annotations of its Options are looked up.
    module = sys.modules[_OWN_MODULE] = module_from_spec(spec)
    loader.exec_module(module)
    return module


def builtin_logic(name: str) -> type[Logic]:
    return _logic_in(builtin_module(name), f"vrflow has no scene logic {name!r}")


def chosen_logic(choice: str) -> type[Logic]:
    return _logic_in(
        chosen_module(choice), f"{choice} must set LOGIC to a subclass of vrflow.scenes.logic.Logic"
    )


def _logic_in(module: ModuleType, fault: str) -> type[Logic]:
    logic = getattr(module, "LOGIC", None)
    if not (isinstance(logic, type) and issubclass(logic, Logic)):
        raise SceneError(fault)
    return logic
