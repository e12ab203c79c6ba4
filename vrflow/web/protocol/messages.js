// Generated from vrflow/protocol by `python -m generate`. Do not edit.
import {
  between, binary, flag, float, floatOrText, list, matching, named, oneOf, or, orNil, positional, record,
  tagged, text, whole,
} from "./shapes.js";

const color = matching(/^#([0-9a-fA-F]{6}|[0-9a-fA-F]{8})$/);
const welcomeMessage = record({
  protocol: or(whole(-9007199254740991, 9007199254740991), 2), instance: text, client: text, resume: text,
  role: oneOf("instructor", "sensor", "trainee", "viewer"), name: or(text, ""), rate: float,
  channels: or(list(text), []), pin: or(text, ""),
});
const refusalMessage = record({
  reason: oneOf("busy", "code", "protocol", "replaced", "shutdown", "size", "timeout", "version"), text: text,
  retry: or(flag, false),
});
const viewpoint = record({
  eye: or(list(float, 3, 3), [0.0, 1.6, 2.0]), target: or(list(float, 3, 3), [0.0, 1.0, 0.0]),
  stand: or(list(float, 3, 3), [0.0, 0.0, 1.0]), roam: or(float, 0.0), background: or(color, "#0e1420"),
  zoom: or(float, 1.0), inside: or(orNil(list(float, 3, 3)), null),
});
const field = record({
  name: text, units: or(text, ""), offset: or(float, 0.0), scale: or(float, 1.0), low: or(float, -1.0),
  high: or(float, 1.0),
});
const blobName = record({ hash: matching(/^[0-9a-f]{64}$/), size: whole(1, 268435456) });
const channel = record({
  name: text, x: float, y: float, quantity: text, gain: or(float, 1.0), offset: or(float, 0.0),
  z: or(orNil(float), null),
});
const stream = record({
  name: text, fields: list(field, 1), nx: whole(1, 65535), ny: whole(1, 65535), nz: or(whole(1, 65535), 1),
  extent: list(float, 4, 6), has_w: or(flag, false), basis: or(orNil(blobName), null),
  modes: or(whole(0, 4096), 0), bound: or(float, 0.001), optional: or(flag, false),
  channels: or(list(channel), []), unexplained: or(orNil(float), null),
  validated_error: or(orNil(float), null),
});
const scale = record({
  colormap: or(text, "viridis"), low: or(float, 0.0), high: or(float, 1.0), label: or(text, ""),
  units: or(text, ""),
});
const finish = record({
  metal: or(between(0, 1), 0.0), gloss: or(between(0, 1), 0.5), grain: or(between(0, 1), 0.0),
  glow: or(between(0, 1), 0.0), wet: or(color, "#ff7a1a"), gel: or(color, "#35d04a"),
});
const meshLayer = record({
  id: text, label: or(text, ""), vertices: binary(12), triangles: binary(12), color: or(color, "#b0b8c0"),
  scale: or(orNil(scale), null), finish: or(orNil(finish), null), seams: or(binary(4), new Uint8Array()),
  mount: or(text, ""),
});
const particlesLayer = record({
  id: text, label: or(text, ""), size: or(float, 0.01), color: or(color, "#ffffff"),
  scale: or(orNil(scale), null),
});
const plane = record({
  origin: or(list(float, 3, 3), [0.0, 0.0, 0.0]), x: or(list(float, 3, 3), [1.0, 0.0, 0.0]),
  y: or(list(float, 3, 3), [0.0, 1.0, 0.0]), z: or(list(float, 3, 3), [0.0, 0.0, 1.0]),
});
const emitterLayer = record({
  id: text, label: or(text, ""), tool: or(text, ""), rate: or(whole(0, 1048576), 2000), life: or(float, 1.0),
  size: or(float, 0.01), growth: or(float, 0.0), color: or(color, "#ffffffb0"), drag: or(float, 0.0),
  gravity: or(list(float, 3, 3), [0.0, -9.81, 0.0]), stream: or(text, ""),
  plane: or(plane, {origin: [0.0, 0.0, 0.0], x: [1.0, 0.0, 0.0], y: [0.0, 1.0, 0.0], z: [0.0, 0.0, 1.0]}),
});
const markersLayer = record({ id: text, label: or(text, "") });
const motionLayer = record({ id: text, label: or(text, "") });
const skyLayer = record({ id: text, label: or(text, "") });
const view = record({ label: text, stream: text, quantity: text, scale: scale, minus: or(text, "") });
const panel = record({
  corner: or(oneOf("bottom-left", "bottom-right", "top-left", "top-right"), "top-left"),
  position: or(list(float, 3, 3), [-0.6, 1.5, -1.0]), width: or(float, 0.5),
});
const cut = record({
  through: or(list(float, 3, 3), [0.0, 0.0, 0.0]), normal: or(list(float, 3, 3), [0.0, 0.0, 1.0]),
});
const sliceLayer = record({
  id: text, label: or(text, ""), views: list(view, 1),
  plane: or(plane, {origin: [0.0, 0.0, 0.0], x: [1.0, 0.0, 0.0], y: [0.0, 1.0, 0.0], z: [0.0, 0.0, 1.0]}),
  panel: or(orNil(panel), null), opacity: or(float, 1.0),
  cut: or(cut, {through: [0.0, 0.0, 0.0], normal: [0.0, 0.0, 1.0]}), tool: or(text, ""),
});
const tracersLayer = record({
  id: text, label: or(text, ""), stream: text,
  plane: or(plane, {origin: [0.0, 0.0, 0.0], x: [1.0, 0.0, 0.0], y: [0.0, 1.0, 0.0], z: [0.0, 0.0, 1.0]}),
  count: or(whole(0, 1048576), 4000), life: or(float, 0.05), size: or(float, 0.003),
  color: or(color, "#ffffffb0"), tool: or(text, ""), gather: or(float, 0.0), level: or(float, 0.0),
  trail: or(float, 0.0), scale: or(orNil(scale), null),
});
const vorticesLayer = record({
  id: text, label: or(text, ""), stream: text,
  plane: or(plane, {origin: [0.0, 0.0, 0.0], x: [1.0, 0.0, 0.0], y: [0.0, 1.0, 0.0], z: [0.0, 0.0, 1.0]}),
  level: or(float, 1.0), facets: or(whole(0, 131072), 32768), color: or(color, "#c8d8ff"),
  scale: or(orNil(scale), null), axis: or(list(float, 3, 3), [1.0, 0.0, 0.0]),
});
const textLayer = record({
  id: text, label: or(text, ""),
  panel: or(panel, {corner: "top-left", position: [-0.6, 1.5, -1.0], width: 0.5}), clock: or(flag, false),
});
const plotLayer = record({
  id: text, label: or(text, ""),
  panel: or(panel, {corner: "top-left", position: [-0.6, 1.5, -1.0], width: 0.5}), x_label: or(text, ""),
  y_label: or(text, ""),
});
const tableLayer = record({ id: text, label: or(text, ""), columns: list(text) });
export const layer = tagged("kind", {
  mesh: meshLayer, particles: particlesLayer, emitter: emitterLayer, markers: markersLayer,
  motion: motionLayer, sky: skyLayer, slice: sliceLayer, tracers: tracersLayer, vortices: vorticesLayer,
  text: textLayer, plot: plotLayer, table: tableLayer,
});
const sliderControl = record({
  id: text, label: or(text, ""), group: or(text, ""), low: float, high: float, step: or(float, 0.0),
  units: or(text, ""),
});
const numberControl = record({
  id: text, label: or(text, ""), group: or(text, ""), low: float, high: float, step: or(float, 0.0),
  units: or(text, ""),
});
const buttonControl = record({ id: text, label: or(text, ""), group: or(text, "") });
const choiceControl = record({
  id: text, label: or(text, ""), group: or(text, ""), options: list(text, 1), layer: or(text, ""),
});
const pointerControl = record({
  id: text, label: or(text, ""), group: or(text, ""), shape: or(oneOf("nozzle", "wand"), "wand"),
  color: or(color, "#ffd040"), length: or(float, 0.2), surfaces: or(list(text), []), standoff: or(float, 0.0),
  standoffs: or(orNil(list(float, 2, 2)), null),
});
export const control = tagged("kind", {
  slider: sliderControl, number: numberControl, button: buttonControl, choice: choiceControl,
  pointer: pointerControl,
});
const sceneMessage = record({
  title: text,
  viewpoint: or(viewpoint, {eye: [0.0, 1.6, 2.0], target: [0.0, 1.0, 0.0], stand: [0.0, 0.0, 1.0], roam: 0.0, background: "#0e1420", zoom: 1.0, inside: null}),
  colormaps: or(named(list(color, 2, 256)), Object.create(null)), streams: or(list(stream), []),
  layers: or(list(layer), []), controls: or(list(control), []),
});
const pongMessage = record({ t: between(-1e+30, 1e+30), wall: between(-1e+30, 1e+30) });
const chunkMessage = record({
  hash: matching(/^[0-9a-f]{64}$/), offset: whole(0, 9007199254740991), data: binary(1),
});
const eventMessage = record({ kind: text, text: text, level: or(oneOf("error", "info", "warning"), "info") });
export const message = tagged("type", {
  welcome: welcomeMessage, refusal: refusalMessage, scene: sceneMessage, pong: pongMessage,
  chunk: chunkMessage, event: eventMessage,
});
const clockUpdate = record({
  wall: between(-1e+30, 1e+30), scene: between(-1e+30, 1e+30), rate: or(between(5e-324, 1e+30), 1.0),
  paused: or(flag, false), epoch: or(whole(-9007199254740991, 9007199254740991), 0),
});
const condition = record({
  word: text, level: or(oneOf("error", "good", "info", "warning"), "info"), detail: or(text, ""),
});
const statusUpdate = record({
  stream: text, stale: or(flag, false), outside: or(flag, false), health: or(binary(1), new Uint8Array()),
  conditions: or(list(condition), []),
});
const knotsUpdate = record({
  stream: text, start: between(-1e+30, 1e+30), spacing: between(5e-324, 1e+30), error: binary(4),
  step: between(5e-324, 1e+30), shift: orNil(whole(0, 2147483647)), coarse: binary(1, 1, 256),
  sums: list(whole(0, 2147483647), 0, 4), data: binary(1),
});
const textureUpdate = record({
  stream: text, t: between(-1e+30, 1e+30), error: or(orNil(float), null), data: binary(1),
});
const arraysUpdate = record({
  layer: text, wall: between(-1e+30, 1e+30), delta: flag, count: whole(0, 1048576), columns: list(text, 0, 8),
  steps: list(between(5e-324, 1e+30)), data: binary(1),
});
const source = record({
  client: or(text, ""), label: or(text, ""), position: list(float, 3, 3), direction: list(float, 3, 3),
  trigger: float, angle: float, speed: float, reach: or(float, 1000.0), drag: or(orNil(float), null),
  color: or(orNil(color), null), wind: or(list(float, 3, 3), [0.0, 0.0, 0.0]), sound: or(between(0, 1), 0.0),
  rumble: or(between(0, 1), 0.0),
});
const sourcesUpdate = record({
  layer: text, sources: list(source), wind: or(list(float, 3, 3), [0.0, 0.0, 0.0]),
});
const mount = record({
  name: text, position: list(float, 3, 3), yaw: or(between(-1e+30, 1e+30), 0.0),
  pitch: or(between(-1e+30, 1e+30), 0.0), stretch: or(between(5e-324, 1e+30), 1.0), rider: or(text, ""),
});
const mountsUpdate = record({ layer: text, mounts: list(mount, 0, 256) });
const lamp = record({
  mount: or(text, ""), position: list(float, 3, 3), direction: list(float, 3, 3), color: or(color, "#fff4e0"),
  angle: or(between(5e-324, 1e+30), 0.6), reach: or(between(5e-324, 1e+30), 8.0),
});
const outdoorsUpdate = record({
  layer: text, zenith: or(color, "#6f9bd1"), horizon: or(color, "#d5dfea"),
  sun: or(list(float, 3, 3), [-0.36, 0.8, 0.48]), sunlight: or(color, "#fff4e0"),
  clouds: or(between(0, 1), 0.0), visibility: or(between(5e-324, 1e+30), 2000.0), lamp: or(orNil(lamp), null),
  wind: or(list(float, 3, 3), [0.0, 0.0, 0.0]), snow: or(between(0, 1), 0.0), rain: or(between(0, 1), 0.0),
});
const mark = record({
  position: list(float, 3, 3), size: or(float, 0.01), color: or(color, "#ffffff"), label: or(text, ""),
  arrow: or(orNil(list(float, 3, 3)), null),
});
const marksUpdate = record({ layer: text, marks: list(mark) });
const wordsUpdate = record({ layer: text, text: text });
const curve = record({ label: or(text, ""), color: or(color, "#ffffff"), y: binary(4) });
const curvesUpdate = record({
  layer: text, x_range: list(float, 2, 2), y_range: list(float, 2, 2), curves: list(curve),
});
const offeredFile = record({ name: text, media: text, blob: blobName });
const row = record({
  cells: list(text), color: or(orNil(color), null), documents: or(list(offeredFile), []),
});
const rowsUpdate = record({ layer: text, rows: list(row) });
const hiddenUpdate = record({ layers: list(text) });
const settingUpdate = record({
  control: text, value: or(orNil(floatOrText), null), enabled: or(flag, true), views: or(list(view), []),
});
export const update = tagged("type", {
  clock: clockUpdate, status: statusUpdate, knots: knotsUpdate, texture: textureUpdate, arrays: arraysUpdate,
  sources: sourcesUpdate, mounts: mountsUpdate, outdoors: outdoorsUpdate, marks: marksUpdate,
  words: wordsUpdate, curves: curvesUpdate, rows: rowsUpdate, hidden: hiddenUpdate, setting: settingUpdate,
});
export const frameMessage = positional({
  tick: whole(0, 9007199254740991), wall: between(-1e+30, 1e+30), ack: flag, updates: list(update),
});

/** @typedef {ReturnType<typeof viewpoint>} Viewpoint */
/** @typedef {ReturnType<typeof field>} Field */
/** @typedef {ReturnType<typeof blobName>} BlobName */
/** @typedef {ReturnType<typeof channel>} Channel */
/** @typedef {ReturnType<typeof stream>} Stream */
/** @typedef {ReturnType<typeof scale>} Scale */
/** @typedef {ReturnType<typeof finish>} Finish */
/** @typedef {ReturnType<typeof plane>} Plane */
/** @typedef {ReturnType<typeof view>} View */
/** @typedef {ReturnType<typeof panel>} Panel */
/** @typedef {ReturnType<typeof cut>} Cut */
/** @template {string} [T=string] @typedef {Extract<ReturnType<typeof layer>, { kind: T }>} Layer */
/** @template {string} [T=string] @typedef {Extract<ReturnType<typeof control>, { kind: T }>} Control */
/** @template {string} [T=string] @typedef {Extract<ReturnType<typeof message>, { type: T }>} Message */
/** @typedef {ReturnType<typeof condition>} Condition */
/** @typedef {ReturnType<typeof source>} Source */
/** @typedef {ReturnType<typeof mount>} Mount */
/** @typedef {ReturnType<typeof lamp>} Lamp */
/** @typedef {ReturnType<typeof mark>} Mark */
/** @typedef {ReturnType<typeof curve>} Curve */
/** @typedef {ReturnType<typeof offeredFile>} OfferedFile */
/** @typedef {ReturnType<typeof row>} Row */
/** @template {string} [T=string] @typedef {Extract<ReturnType<typeof update>, { type: T }>} Update */
/** @typedef {ReturnType<typeof frameMessage>} FrameMessage */
/**
 * @typedef {{ type: "hello", protocol: number, role?: string | null, code?: string, name?: string, resume?: string, plain?: boolean, rate?: number, pin?: string, every_knot?: boolean }
 *   | [tick: number]
 *   | { type: "ping", t: number }
 *   | { type: "fetch", hash: string, offset: number }
 *   | { type: "subscribe", stream: string, on?: boolean }
 *   | { type: "set", control: string, value?: number | string | null }
 *   | { type: "pose", tool: string, wall: number, position: number[], direction: number[], trigger: number, drive?: number[] }
 * } ToServer
 */
