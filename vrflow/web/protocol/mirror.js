/** @import { Columns } from "../codec/arrays.js" */
/** @import { Textures } from "../codec/texture.js" */
/** @import { Condition, Message, Stream, Update } from "./messages.js" */
import { decodeArrays } from "../codec/arrays.js";
import { floatsOf, ProtocolError } from "../codec/integers.js";
import { decodeKnots } from "../codec/knots.js";
import { decodeTextures } from "../codec/texture.js";
import { MAX_REFINEMENT, UPDATE_OF_LAYER } from "./constants.js";
import { checkReferences, checkViews } from "./references.js";
import { Timeline } from "./timeline.js";

export class StreamState {
  stale = true;
  /** @type {Condition[]} The server's words. */
  conditions = [];
  #hasStatus = false;
  /** @type {Int32Array | null} What the next delta of knots refers to. */
  integers = null;
  /** @type {(Textures & { t: number, error: number | null }) | null} */
  texture = null;
  /** @type {ReturnType<Timeline["at"]>} What the picture now being drawn shows. */
  shown = null;

  /** @param {Stream} spec */
  constructor(spec) {
    this.spec = spec;
    this.timeline = new Timeline(spec.modes);
  }

  /**
   * @param {Update<"clock"> | null} clock @param {number} wall
   * @param {boolean} cutOff whether frames have stopped
   */
  play(clock, wall, cutOff) {
    const { texture } = this;
    if (this.spec.basis) this.shown = clock && this.timeline.play(clock, wall, this.stale || cutOff);
    else this.shown = texture && { t: texture.t, knots: [], error: texture.error ?? Number.NaN };
  }

  /** Whether to tell the user that it is stale. A stream with no sensors may never get a status. */
  get starved() {
    return this.stale && (this.#hasStatus || this.spec.channels.length > 0);
  }

  /** @param {Update<"status"> | null} status */
  setStatus(status) {
    this.#hasStatus = status !== null;
    this.stale = status?.stale ?? true;
    this.conditions = status?.conditions ?? [];
  }

  forgetTime() {
    this.timeline.clear();
    this.texture = null;
  }
}

/** The client's copy of a scene. An update replaces its object, so readers compare by identity. */
export class Mirror {
  /** @type {Update<"clock"> | null} */
  clock = null;
  /** @type {Map<string, Update<"setting">>} */
  settings = new Map();
  /** @type {Map<string, Columns>} */
  arrays = new Map();
  /** @type {Map<string, Update>} */
  #data = new Map();
  /** @type {string[]} */
  hidden = [];

  /** @param {Message<"scene">} scene */
  constructor(scene) {
    this.scene = scene;
    this.streams = new Map(scene.streams.map((spec) => [spec.name, new StreamState(spec)]));
    this.layers = new Map(scene.layers.map((layer) => [layer.id, layer]));
    checkReferences(this);
  }

  /** @param {string} name */
  stream(name) {
    const stream = this.streams.get(name);
    if (!stream) throw new ProtocolError(`the scene has no stream ${name}`);
    return stream;
  }

  /**
   * @template {"sources" | "mounts" | "outdoors" | "marks" | "words" | "curves" | "rows"} T @param {T} type @param {string} layer
   * @returns {Update<T> | undefined}
   */
  data(type, layer) {
    const update = this.#data.get(layer);
    return update?.type === type ? /** @type {Update<T>} */ (update) : undefined;
  }

  /** @param {Update} update */
  async apply(update) {
    if ("layer" in update && UPDATE_OF_LAYER[this.layers.get(update.layer)?.kind ?? ""] !== update.type) {
      throw new ProtocolError(`the scene has no layer ${update.layer} that takes ${update.type}`);
    }
    switch (update.type) {
      case "clock":
        if (update.epoch !== this.clock?.epoch)
          for (const stream of this.streams.values()) stream.forgetTime();
        this.clock = update;
        break;
      case "status":
        this.stream(update.stream).setStatus(update);
        break;
      case "knots": {
        const stream = this.stream(update.stream);
        if (!stream.spec.modes || (update.error.length && update.error.length !== 4 * update.coarse.length)) {
          throw new ProtocolError(`knots do not fit their errors, or the basis of stream ${update.stream}`);
        }
        stream.integers = await decodeKnots(update, stream.spec.modes, stream.integers);
        stream.timeline.add(update, stream.integers, floatsOf(update.error));

        break;
      }
      case "texture": {
        const stream = this.stream(update.stream);
        const texture = await decodeTextures(update.data, 1);
        const { fields, nx, ny, nz } = stream.spec;
        const fits =
          nz > 1
            ? texture.nx === nx && texture.ny === nz * ny
            : texture.mask.length <= MAX_REFINEMENT ** 2 * nx * ny;
        if (texture.count !== 1 || texture.fields !== fields.length || !fits) {
          throw new ProtocolError(`a texture does not fit the fields or the grid of stream ${update.stream}`);
        }
        stream.texture = { ...texture, t: update.t, error: update.error };
        break;
      }
      case "arrays": {
        const layer = this.layers.get(update.layer);
        if (layer?.kind === "mesh" && 12 * update.count !== layer.vertices.length) {
          throw new ProtocolError(`mesh ${layer.id} does not have ${update.count} vertices`);
        }
        if (
          layer?.kind === "particles" &&
          update.count &&
          ![..."xyz"].every((axis) => update.columns.includes(axis))
        ) {
          throw new ProtocolError(`particles ${layer.id} lack one of the columns x, y and z`);
        }
        this.arrays.set(update.layer, await decodeArrays(update, this.arrays.get(update.layer)));
        break;
      }
      case "setting": {
        const control = this.scene.controls.find(({ id }) => id === update.control);
        if (!control) throw new ProtocolError(`the scene has no control ${update.control}`);
        if (update.views.length) checkViews(this, control, update.views);
        this.settings.set(update.control, update);
        break;
      }
      case "hidden":
        this.hidden = update.layers;
        break;
      default:
        this.#data.set(update.layer, update);
    }
  }

  /** For when the same scene comes again, with all of its updates to follow. */
  forget() {
    this.clock = null;
    this.hidden = [];
    for (const held of [this.settings, this.arrays, this.#data]) held.clear();
    for (const stream of this.streams.values()) {
      stream.forgetTime();
      stream.setStatus(null);
      stream.integers = null;
    }
  }
}
