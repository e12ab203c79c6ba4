/** @import { Basis } from "./codec/basis.js" */
/** @import { Link } from "./protocol/link.js" */
/** @import { Layer, Scale } from "./protocol/messages.js" */
/** @import { Mirror } from "./protocol/mirror.js" */
import { Choices } from "./choices.js";
import { Gpu } from "./gl/gpu.js";
import { Stage } from "./gl/stage.js";
import { Hand } from "./hand.js";
import { Motion } from "./motion.js";
import { loadBasis } from "./protocol/bases.js";
import { sceneTime } from "./protocol/timeline.js";
import { length, UP } from "./space.js";

const RETRY_MILLISECONDS = 2000;
const STALL = 0.15; // seconds between pictures

/** One scene as this user sees it, on a flat screen or in a headset. */
export class Show {
  /** @type {Stage | null} Null with no WebGL, when the controls and tables still work. */
  stage = null;
  /** @type {Gpu | null} Held here, so that it is freed even if a stage is only half built. */
  #gpu = null;
  /** @type {Map<string, string>} By stream. */
  #faults = new Map();
  #wall = 0;
  #recovered = 0;
  #time = Number.POSITIVE_INFINITY;

  /** @param {Link} link @param {Mirror} mirror */
  constructor(link, mirror) {
    this.link = link;
    this.mirror = mirror;
    this.hand = new Hand(link, mirror);
    this.motion = new Motion(mirror);
    this.choices = new Choices(link, mirror, this.hand);
    this.slices = mirror.scene.layers.filter((layer) => layer.kind === "slice");
    this.panels = mirror.scene.layers.flatMap((layer) =>
      "panel" in layer && layer.panel ? [{ layer, panel: layer.panel }] : [],
    );
    /** The stream whose time and health the user is told. */
    this.lead = [...mirror.streams.values()].find(({ spec }) => !spec.optional);
  }

  /** @param {WebGL2RenderingContext | null} gl */
  drawWith(gl) {
    this.stage?.close();
    this.#gpu?.dispose();
    this.stage = null;
    this.#gpu = gl && new Gpu(gl);
    if (!this.#gpu) return;
    // First, so that the cache is read while the stage is built.
    const streams = new Map(this.mirror.scene.streams.map((stream) => [stream.basis?.hash, stream]));
    for (const stream of streams.values()) this.#load(this.#gpu, stream);
    this.stage = new Stage(this.#gpu, this.mirror, this.choices, this.hand, this.motion);
  }

  /** @param {Gpu} gpu that it is for @param {import("./protocol/messages.js").Stream} stream */
  async #load(gpu, stream) {
    if (!stream.basis || gpu !== this.#gpu) return;
    /** @type {Basis | undefined} */
    let basis;
    try {
      basis = await loadBasis(stream, stream.basis, this.link.blobs);
      if (gpu === this.#gpu) this.stage?.setBasis(stream.basis.hash, basis);
      this.#faults.delete(stream.name);
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      this.#faults.set(stream.name, `The basis of ${stream.name} did not load: ${message}.`);
      // One that is too large for the device would be so again.
      if (!basis) setTimeout(() => this.#load(gpu, stream), RETRY_MILLISECONDS);
    }
  }

  /** Why the picture is incomplete, if it is. */
  get fault() {
    return this.#faults.values().next().value ?? "";
  }

  /**
   * Asks for the streams that are to be seen, and no others.
   * @param {boolean} watching
   */
  subscribe(watching) {
    const wanted = new Set();
    for (const layer of this.mirror.scene.layers) {
      if (this.mirror.hidden.includes(layer.id)) continue;
      if ("stream" in layer) wanted.add(layer.stream);
      if (layer.kind === "slice")
        wanted.add(this.choices.view(layer).stream).add(this.choices.view(layer).minus);
    }
    for (const stream of this.mirror.scene.streams) {
      this.link.subscribe(stream, watching && (!stream.optional || wanted.has(stream.name)));
    }
  }

  /**
   * Moves the mounts, which the user's eyes and hands may be on. Call it before they are read.
   * @param {number} time
   */
  move(time) {
    this.motion.advance(time, this.link.welcome?.client);
  }

  /**
   * Readies the picture that will be seen at `time` on the page's clock.
   * @param {number} time @param {Vector} head in the world
   */
  advance(time, head, headset = false) {
    const { link, mirror } = this;
    const { cutOff } = link;
    const wall = link.clock.wall(time);
    this.subscribe(true);
    this.choices.report();
    // After a pause of the page's own, frames are still waiting to be read. That is no reason to play behind.
    if (!(Math.abs(time - this.#time) < STALL)) this.#recovered = time + 2 * STALL;
    for (const stream of mirror.streams.values()) {
      const { behind } = stream.timeline;
      stream.play(mirror.clock, wall, cutOff);
      if (time < this.#recovered) stream.timeline.behind = Math.min(behind, stream.timeline.behind);
    }
    for (const layer of this.slices) {
      const view = this.choices.view(layer);
      const minus = view.minus ? mirror.stream(view.minus) : null;
      if (!minus?.shown) continue;
      // A difference needs both streams at one time, and is exact at that of a texture.
      const both = [mirror.stream(view.stream), minus];
      const t = minus.texture?.t ?? Math.min(minus.shown.t, both[0].shown?.t ?? minus.shown.t);
      for (const stream of both) if (stream.spec.basis) stream.shown = stream.timeline.at(t);
    }
    this.stage?.advance({
      wall,
      elapsed: Math.max(time - this.#time, 0),
      cutOff,
      head,
      headset,
      client: link.welcome?.client ?? "",
    });
    [this.#wall, this.#time] = [wall, time];
  }

  /**
   * Empty if the panel is not to be seen.
   * @param {Layer<"text">} layer
   */
  text(layer) {
    const { mirror } = this;
    const t = this.lead ? this.lead.shown?.t : mirror.clock && sceneTime(mirror.clock, this.#wall);
    const clock = layer.clock ? `${t?.toFixed(4) ?? "…"} s` : "";
    return [mirror.data("words", layer.id)?.text, clock].filter(Boolean).join("\n");
  }

  /** @param {Show["panels"][number]["layer"]} layer */
  hasContent(layer) {
    if (this.mirror.hidden.includes(layer.id)) return false;
    if (layer.kind === "slice") return Boolean(this.stage?.slice(layer.id)?.showing);
    if (layer.kind === "plot") return Boolean(this.mirror.data("curves", layer.id)?.curves.length);
    return layer.clock || Boolean(this.mirror.data("words", layer.id)?.text);
  }

  /**
   * Width over height.
   * @param {Layer<"slice">} layer
   */
  aspect(layer) {
    const { across, up } = this.stage?.slice(layer.id)?.cut.inWorld ?? { across: UP, up: UP };
    return length(across) / length(up);
  }

  /**
   * The scales of what is in the world that get a colour bar.
   * @returns {Scale[]}
   */
  legend() {
    return this.mirror.scene.layers.flatMap((layer) => {
      const sliced = layer.kind === "slice" && !layer.panel ? this.choices.view(layer).scale : null;
      const scale = "scale" in layer ? layer.scale : sliced;
      const needsValues = layer.kind === "mesh" || layer.kind === "particles";
      const unused = needsValues && !this.mirror.arrays.get(layer.id)?.columns.includes("value");
      return scale?.label && !unused && !this.mirror.hidden.includes(layer.id) ? [scale] : [];
    });
  }
}
