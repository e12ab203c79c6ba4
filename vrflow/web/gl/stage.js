/** @import { Choices } from "../choices.js" */
/** @import { Basis } from "../codec/basis.js" */
/** @import { Hand } from "../hand.js" */
/** @import { Motion } from "../motion.js" */
/** @import { Scale } from "../protocol/messages.js" */
/** @import { Mirror } from "../protocol/mirror.js" */
/** @import { Matrix } from "../space.js" */
/** @import { Drawing } from "./drawings.js" */
/** @import { Geometry } from "./geometry.js" */
/** @import { Gpu, Texture, Uniforms } from "./gpu.js" */
import { column, enlarged, facing, inverse, length, multiply } from "../space.js";
import { markers, mesh, particles } from "./drawings.js";
import { uploadBasis } from "./flow/basis.js";
import { Field } from "./flow/field.js";
import { Slice } from "./flow/slice.js";
import { tracers } from "./flow/tracers.js";
import { vortices } from "./flow/vortices.js";
import { toolGeometry } from "./geometry.js";
import { rgba } from "./gpu.js";
import { Labels } from "./labels.js";
import { Sky } from "./scenery/sky.js";
import { Spray } from "./scenery/spray.js";
import { surface } from "./scenery/surface.js";
import { Solid } from "./solid.js";

/**
 * @typedef {object} Moment
 * @property {number} wall the server's time at which the picture will be seen
 * @property {number} elapsed wall seconds since the last picture
 * @property {boolean} cutOff whether frames have stopped
 * @property {boolean} headset whether the picture is for one
 * @property {Vector} head where the user's eyes are
 * @property {string} client this client's id
 */

const HEADSET_READS = 1.2e9; // bytes of basis a second

/**
 * The uniforms of one view.
 * @param {Matrix} pose @param {Matrix} projection @param {number} height in pixels
 */
export function eyeAt(pose, projection, height) {
  // Passes take a depth to be in the world's metres, whatever the user's size.
  const size = length(column(pose, 0));
  return {
    camera: multiply(projection, inverse(pose)).map((value) => size * value),
    eye: column(pose, 3),
    focal: (projection[5] * height) / 2,
  };
}

/** One scene on the GPU. Flat screens and headsets both call `advance` once, then `draw` for each eye. */
export class Stage {
  /** @type {Map<string, Drawing>} */
  #drawings = new Map();
  /** @type {Drawing[]} */
  #visible = [];
  /** @type {Map<string, Texture>} */
  #colormaps = new Map();
  /** @type {Map<object, Solid>} */
  #solids = new Map();
  #fields;
  #basisBytes = 0;
  /** How many more bytes of basis a headset may read now. */
  #allowance = 0;

  /**
   * @param {Gpu} gpu @param {Mirror} mirror @param {Choices} choices @param {Hand} hand
   * @param {Motion} motion
   */
  constructor(gpu, mirror, choices, hand, motion) {
    this.gpu = gpu;
    this.mirror = mirror;
    this.choices = choices;
    this.hand = hand;
    this.motion = motion;
    this.sky = new Sky(this);
    this.labels = new Labels(this.gpu);
    this.#fields = new Map([...mirror.streams].map(([name, stream]) => [name, new Field(this.gpu, stream)]));
    for (const layer of mirror.scene.layers) {
      if (layer.kind === "mesh")
        this.#drawings.set(layer.id, layer.finish ? surface(this, layer, layer.finish) : mesh(this, layer));
      else if (layer.kind === "slice") this.#drawings.set(layer.id, new Slice(this, layer));
      else if (layer.kind === "tracers") this.#drawings.set(layer.id, tracers(this, layer));
      else if (layer.kind === "vortices") this.#drawings.set(layer.id, vortices(this, layer));
      else if (layer.kind === "particles") this.#drawings.set(layer.id, particles(this, layer));
      else if (layer.kind === "emitter") this.#drawings.set(layer.id, new Spray(this, layer));
      else if (layer.kind === "markers") this.#drawings.set(layer.id, markers(this, layer));
    }
  }

  /** Whether every stream has its basis. */
  get ready() {
    return [...this.#fields.values()].every((field) => field.ready);
  }

  /** How hard the controller that holds the tool is to vibrate, from 0 to 1. */
  get rumble() {
    return Math.max(0, ...this.#visible.map((drawing) => (drawing instanceof Spray ? drawing.rumble : 0)));
  }

  close() {
    for (const drawing of this.#drawings.values()) drawing.close?.();
  }

  /** @param {string} name */
  field(name) {
    return /** @type {Field} */ (this.#fields.get(name));
  }

  /** @param {string} id */
  drawing(id) {
    return this.#drawings.get(id);
  }

  /** @param {string} id */
  slice(id) {
    const drawing = this.drawing(id);
    return drawing instanceof Slice ? drawing : null;
  }

  /** The cuts that the tool in the hand moves. */
  get cutsInHand() {
    const tool = this.hand.tool?.id;
    return this.#visible.flatMap((drawing) =>
      drawing instanceof Slice && drawing.layer.tool === tool && drawing.cut.movable ? [drawing.cut] : [],
    );
  }

  /** @param {string} hash @param {Basis} basis */
  setBasis(hash, basis) {
    const uniforms = uploadBasis(this.gpu, basis);
    this.#basisBytes += basis.local.byteLength + basis.mix.byteLength;
    for (const field of this.#fields.values())
      if (field.stream.spec.basis?.hash === hash) field.setBasis(uniforms);
  }

  /**
   * The uniforms of a scale, or of none.
   * @param {Scale | null} scale @returns {Uniforms}
   */
  colors(scale) {
    if (!scale) return { colormap: this.gpu.blank, stops: 0 };
    let colormap = this.#colormaps.get(scale.colormap);
    if (!colormap) {
      const stops = this.mirror.scene.colormaps[scale.colormap];
      const bytes = new Uint8Array(stops.flatMap(rgba).map((share) => Math.round(255 * share)));
      colormap = this.gpu.texture("color", stops.length, 1, bytes, { linear: true });
      this.#colormaps.set(scale.colormap, colormap);
    }
    return { colormap, stops: colormap.width, range: [scale.low, scale.high] };
  }

  /** @param {Moment} moment */
  advance(moment) {
    const { gl } = this.gpu;
    gl.disable(gl.BLEND);
    gl.disable(gl.DEPTH_TEST);
    this.labels.clear();
    this.sky.advance(moment);
    this.#allowance = Math.min(this.#allowance + HEADSET_READS * moment.elapsed, 2 * this.#basisBytes);
    if (!moment.headset || this.#allowance >= this.#basisBytes) {
      this.#allowance = Math.max(this.#allowance - this.#basisBytes, 0);
      for (const field of this.#fields.values()) field.follow();
    }
    this.#visible = [];
    for (const [id, drawing] of this.#drawings) {
      if (this.mirror.hidden.includes(id)) continue;
      drawing.advance(moment);
      this.#visible.push(drawing);
    }
  }

  /** @param {WebGLFramebuffer | null} target */
  clear(target) {
    const { gl } = this.gpu;
    const [red, green, blue] = rgba(this.mirror.scene.viewpoint.background);
    gl.bindFramebuffer(gl.FRAMEBUFFER, target);
    gl.clearColor(red, green, blue, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    gl.enable(gl.DEPTH_TEST);
  }

  /** @param {Uniforms} eye @param {import("./labels.js").Lettering} lettering */
  draw(eye, lettering) {
    const { gl } = this.gpu;
    for (const drawing of this.#visible) drawing.opaque?.(eye);
    gl.depthMask(false);
    this.sky.drawBehind(eye);
    for (const drawing of this.#visible) drawing.translucent?.(eye);
    this.sky.drawFall(eye);
    gl.depthMask(true);
    gl.disable(gl.DEPTH_TEST);
    this.labels.draw(eye, lettering);
    gl.enable(gl.DEPTH_TEST);
  }

  /**
   * @param {Uniforms} eye @param {Parameters<typeof toolGeometry>[0]} tool
   * @param {Vector} tip @param {Vector} direction
   */
  drawTool(eye, tool, tip, direction, size = 1) {
    this.solid(tool, toolGeometry).draw(eye, { model: enlarged(facing(tip, direction), size) });
  }

  /**
   * A shape that is made once for each `thing`, and lasts as long as the stage.
   * @template {object} T @param {T} thing @param {(thing: T) => Geometry} geometryOf
   */
  solid(thing, geometryOf) {
    const solid = this.#solids.get(thing) ?? new Solid(this.gpu, geometryOf(thing));
    this.#solids.set(thing, solid);
    return solid;
  }
}
