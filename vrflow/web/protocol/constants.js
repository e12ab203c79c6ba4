// Generated from vrflow/protocol by `python -m generate`. Do not edit.
/** @import { Condition } from "./messages.js" */
export const VERSION = 2;
export const MAX_TEXT = 128;
export const CHUNK_BYTES = 65536;
export const CHUNKS_IN_FLIGHT = 8;
export const MAX_UPSTREAM_BYTES = 262144;
export const MAX_DOWNSTREAM_BYTES = 16777216;
export const MAX_ITEMS = 65536;
export const MAX_KNOTS_HELD = 2048;
export const MAX_BEHIND = 2.0;
export const CATCH_UP = 0.02;
export const GAP = 2.5;
export const STALE_AFTER = 1.0;
export const DEAD_AFTER = 4.0;
export const MAX_REFINEMENT = 8;
export const MAX_MODES = 4096;
export const BEHIND_SHOWN_FROM = 0.025;
export const BEHIND_STEP = 0.01;
/** @type {Record<string, string>} */
export const UPDATE_OF_LAYER = {
  mesh: "arrays", particles: "arrays", emitter: "sources", markers: "marks", motion: "mounts",
  sky: "outdoors", text: "words", plot: "curves", table: "rows",
};
/** @type {Condition} */
export const CONNECTING = {word: "Connecting", level: "info", detail: "Connecting to {}..."};
/** @type {Condition} */
export const LOADING = {word: "Loading", level: "info", detail: "Loading the scene: {}%"};
/** @type {Condition} */
export const RECONNECTING = {word: "Disconnected", level: "error", detail: "Not connected, and trying again. {}"};
/** @type {Condition} */
export const DISCONNECTED = {word: "Disconnected", level: "error", detail: "{}"};
/** @type {Condition} */
export const NO_FRAMES = {word: "Stale", level: "warning", detail: "No frames are coming from the server. The picture is not live."};
/** @type {Condition} */
export const NO_PICTURE = {word: "No picture", level: "error", detail: "{}"};
/** @type {Condition} */
export const BEHIND = {word: "Playing {} ms behind", level: "warning", detail: ""};
/** @type {Condition} */
export const CONNECTED = {word: "Connected", level: "good", detail: ""};
/** @type {Condition} */
export const NOT_LIVE = {word: "Stale", level: "warning", detail: "The picture is not live."};
