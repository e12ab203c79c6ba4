"""From options to a service. Quick checks come first, then the tunnel, and the model last."""

import logging
import zlib
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from vrflow.assets import CONFIGS
from vrflow.config import find_config, read_table
from vrflow.data.layout import check_layout, read_layout
from vrflow.data.scene_file import SceneFile, find_scene, load_scene
from vrflow.errors import InputError, SceneError
from vrflow.fields import Grid, Layout
from vrflow.recording.entries import Opening, Tick
from vrflow.recording.reader import Recording
from vrflow.recording.writer import check_new_recording, is_recording
from vrflow.scenes.archive import Archive
from vrflow.scenes.catalogue import SceneSettings, builtin_logic, chosen_logic, read_settings
from vrflow.scenes.drawn import HEADSET_BYTES
from vrflow.scenes.logic import Logic, Setup
from vrflow.scenes.pace import suited_speed
from vrflow.scenes.sampling import FlowSpace
from vrflow.server.options import DEFAULT_SCENE, ServeOptions
from vrflow.server.presenter import Presenter
from vrflow.server.services.live import LiveService
from vrflow.server.services.recompute import RecomputedStore, run_to_end
from vrflow.server.services.replay import ReplayService
from vrflow.server.services.service import Service
from vrflow.server.sources.expected import ExpectedReadings
from vrflow.server.sources.log import LogSource
from vrflow.server.sources.log_reader import LogReader
from vrflow.server.sources.senders import SenderSource
from vrflow.server.sources.source import Source
from vrflow.server.sources.truth import TruthStream
from vrflow.server.sources.tunnel import TunnelSource
from vrflow.server.sources.tunnel_feed import TunnelFeed
from vrflow.server.stored_archive import StoredArchive
from vrflow.server.timeline.store import FileStore, Store
from vrflow.server.world import World

if TYPE_CHECKING:
    from vrflow.server.instruments.bench import Bench

log = logging.getLogger(__name__)

_NOT_IN_REPLAY = ("record", "sensors", "scenario", "time_scale", "look_back", "follow")

Report = Callable[[Exception], None]
Builder = Callable[[ExitStack, Report], Service]


@dataclass(frozen=True)
class Plan:
    """A model and a logic to run, checked as far as they can be without loading the model."""

    options: ServeOptions
    scene: SceneFile
    settings: SceneSettings
    logic: type[Logic]
    opening: Opening

    @property
    def title(self) -> str:
        return self.settings.title or self.scene.name


def prepare(options: ServeOptions) -> Builder:
    """Check the options, and return what does the slow part."""
    if not is_recording(options.source):
        plan = plan_live(options)
        return lambda cleanup, report: build_live(plan, cleanup, report)
    recording = Recording(Path(str(options.source)))
    if given := next((name for name in _NOT_IN_REPLAY if getattr(options, name)), None):
        raise InputError(f"--{given.replace('_', '-')} does not apply to a replay")

    def replay(store: Store, cleanup: ExitStack) -> Service:
        service = ReplayService(store, recording.path, recording.opening, options.rate)
        service.archive = cleanup.enter_context(closing(StoredArchive(recording.opening.scene)))
        heaviest = max((basis.bytes_read for basis in service.broadcast.bases.values()), default=0)
        if options.lan and heaviest > HEADSET_BYTES:
            log.warning(
                "%s holds a basis of %.3g MB, and a standalone headset can read %.3g MB for a picture. "
                "Add --model %s to compute its picture again on a lighter one.",
                *(recording.path, heaviest / 1e6, HEADSET_BYTES / 1e6, recording.opening.model),
            )
        return service

    if recording.scenes and not options.model and options.resolution == 1:
        stored = FileStore(recording)
        if all(map(stored.scene, recording.scenes)):
            return lambda cleanup, _: replay(stored, cleanup)
        log.warning("%s has lost its scene or its basis, so its picture is computed again", recording.path)
    plan = _plan_again(options, recording)

    def recomputed(cleanup: ExitStack, report: Report) -> Service:
        world = build_world(plan, archive := Archive())
        store = RecomputedStore(recording, world, archive, plan.title, options, report)
        return replay(cleanup.enter_context(closing(store)), cleanup)

    return recomputed


def plan_live(options: ServeOptions) -> Plan:
    if options.record:
        check_new_recording(options.record)
    scene = load_scene(options.scene or DEFAULT_SCENE)
    settings, _ = read_settings(scene)
    if options.source == "tunnel" and not settings.tunnel:
        raise SceneError(f"the scene {scene.name} has no wind tunnel; use --source live, or a log")
    logic = _logic(options, settings)
    if options.scenario and not logic.takes_scenario:
        raise InputError(f"the scene {scene.name} has no scenarios")
    model = options.model or next(iter(scene.models))
    spec = scene.model(model)
    layout: Layout = read_layout(options.sensors) if options.sensors else spec.layout
    if options.sensors:
        everywhere = np.ones((len(spec.y), len(spec.x)), bool)
        check_layout(layout, Grid(np.array(spec.x), np.array(spec.y), everywhere), options.sensors)
    scenario = _find_scenario(options.scenario, settings.logic) if options.scenario else None
    opening = Opening(
        scene=scene.name,
        model=model,
        checksum=_checksum(scene, model),
        layout=layout,
        resolution=options.resolution,
        logic=logic.__name__,
        steerable=bool(settings.tunnel) and options.source in (None, "tunnel"),
        scenario=read_table(scenario) if scenario else None,
        scenario_name=scenario.name if scenario else "",
        frame_seconds=1 / options.rate,
        # People act in a scene with a logic of its own, and do so in real time unless it says otherwise.
        suited_speed=settings.time_scale or (suited_speed(spec) if settings.logic == "flow" else 1.0),
    )
    return Plan(options, scene, settings, logic, opening)


def _plan_again(options: ServeOptions, recording: Recording) -> Plan:
    made, path = recording.opening, recording.path
    try:
        file = find_scene(options.scene or Path(made.scene).name)
    except SceneError:
        if options.scene:
            raise
        raise SceneError(f"{path} is of the scene {made.scene}; give it with --scene") from None
    scene = load_scene(file)
    if made.scene != scene.name:
        raise SceneError(f"{path} is of the scene {made.scene}, not of {scene.name}")
    settings, _ = read_settings(scene)
    logic = _logic(options, settings)
    if made.logic != logic.__name__:
        raise SceneError(f"{path} was made with the logic {made.logic}; give that with --logic")
    model = options.model or made.model
    if _checksum(scene, model) != made.checksum:
        log.warning("%s was made with another model, so fields and scores will differ", path)
    resolution = made.resolution if options.resolution == 1 and model == made.model else options.resolution
    return Plan(options, scene, settings, logic, replace(made, model=model, resolution=resolution))


def _logic(options: ServeOptions, settings: SceneSettings) -> type[Logic]:
    logic = options.logic or builtin_logic(settings.logic)
    return chosen_logic(logic) if isinstance(logic, str) else logic


def _checksum(scene: SceneFile, model: str) -> int:
    spec = scene.model(model)
    return zlib.crc32(scene.parts[spec.weights], zlib.crc32(scene.parts[spec.basis]))


def _find_scenario(name: str | Path, folder: str) -> Path:
    shipped = {path.stem: path for path in sorted((CONFIGS / folder).glob("*.toml"))}
    try:
        return shipped[str(name)] if str(name) in shipped and not Path(name).is_file() else find_config(name)
    except InputError:
        raise InputError(
            f"no scenario {name}: it is neither a file nor one of {', '.join(shipped)}"
        ) from None


def build_world(plan: Plan, archive: Archive, truth: bool = False, background: bool = True) -> World:
    import torch

    from vrflow.pipeline.pipeline import Pipeline

    torch.set_num_threads(1)
    opening = plan.opening
    pipeline = Pipeline(
        plan.scene,
        opening.model,
        plan.options.device,
        layout=opening.layout,
        resolution=opening.resolution,
        background=background,
    )
    space = FlowSpace.of(pipeline.spec, pipeline.basis, opening.layout)
    if plan.options.sensors:
        check_layout(opening.layout, space.grid, plan.options.sensors)
    setup = Setup(
        plan.scene,
        space,
        options=read_settings(plan.scene)[1],
        steerable=opening.steerable,
        truth=truth,
        scenario=opening.scenario,
        scenario_name=opening.scenario_name,
        archive=archive,
        frame_seconds=opening.frame_seconds,
        suited_speed=opening.suited_speed,
        recording=plan.options.record.name if plan.options.record else "",
    )
    return World(pipeline, space, plan.logic(setup), plan.options.look_back)


def build_live(plan: Plan, cleanup: ExitStack, report: Report) -> Service:
    options, settings, opening = plan.options, plan.settings, plan.opening
    spec = plan.scene.model(opening.model)
    suited = opening.suited_speed or 1.0
    rate, live_rate = options.time_scale or suited, options.time_scale or 1.0
    archive = cleanup.enter_context(closing(StoredArchive(plan.scene.name)))
    source: Source
    if settings.tunnel and opening.steerable:
        feed = TunnelFeed(
            settings.tunnel, spec, plan.scene.parts[spec.basis], opening.layout, settings.warm_up, 0.0
        )
        cleanup.callback(feed.close)
        world = build_world(plan, archive, feed.knows_truth)
        source = TunnelSource(feed, TruthStream(spec.timing.reading_interval, world.space.grid.mask), rate)
    elif options.source in (None, "live"):
        world = build_world(plan, archive)
        source = SenderSource(spec.timing, live_rate, ExpectedReadings(world.pipeline, world.kept))
    else:
        reader = cleanup.enter_context(
            closing(LogReader(str(options.source), opening.layout, options.follow))
        )
        world = build_world(plan, archive)
        source = LogSource(reader, spec.timing, rate, live_rate)
    bench = cleanup.enter_context(closing(_bench(world, report))) if world.logic.instruments else None
    presenter = Presenter(
        source, world, plan.title, options.bound, options.rate, suited_speed=suited, headsets=options.lan
    )
    opening = replace(opening, origin=source.origin)
    service = LiveService(source, world, presenter, archive, opening, options.record, report, bench)
    return cleanup.enter_context(closing(service))


def _bench(world: World, report: Report) -> "Bench":
    from vrflow.instruments.sensors import SensorModel
    from vrflow.server.instruments.bench import Bench

    pipeline, seen = world.pipeline, world.pipeline.sensitivity
    model = SensorModel(seen.weights, pipeline.reading_bias, seen.variances)
    return Bench(world.logic, world.kept, model, pipeline.rating, report)


def replay_to_end(
    recording: Path, scene: str | Path | None = None, logic: type[Logic] | str | None = None
) -> World:
    """Run a recording's inputs through today's model and logic, with no server."""
    if not is_recording(recording):
        raise InputError(f"{recording} is not a recording, whose name ends in .mcap")
    opened = Recording(Path(recording))
    first = next((entry for entry in opened.inputs() if isinstance(entry, Tick)), None)
    plan = _plan_again(ServeOptions(scene=scene, logic=logic), opened)
    world = build_world(plan, Archive(), background=first is not None and first.busy is not None)
    run_to_end(opened, world)
    return world
