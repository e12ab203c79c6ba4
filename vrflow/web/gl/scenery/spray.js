/** @import { Layer, Source } from "../../protocol/messages.js" */
/** @import { Drawing } from "../drawings.js" */
/** @import { Texture, Uniforms } from "../gpu.js" */
/** @import { Moment, Stage } from "../stage.js" */
import { Hiss } from "../../sound.js";
import { add, clamp, ORIGIN, placed, UP, unit } from "../../space.js";
import { rgba } from "../gpu.js";

const ROW = 512; // drops in a row of the texture
const MOST_DROPS = 1 << 17;
const TEXELS = 5; // for each drop
const DROP_FLOATS = 4 * TEXELS;
const STILL = { units: [0, 0, 0, 0], metres: [1, 1], corner: ORIGIN, across: [1, 0, 0], up: UP };
// A viewer's scene lists no pointers.
const UNLISTED_TOOL = { shape: "nozzle", color: "#ffd040", length: 0.3 };

/**
 * Drops in a ring, oldest first. The shader places each from its start and its age alone.
 * @implements {Drawing}
 */
export class Spray {
  /** The greatest of this client's own sources. */
  rumble = 0;
  hiss = new Hiss();
  #stage;
  #layer;
  /** @type {Texture | undefined} */
  #texture;
  #drops = new Float32Array(0);
  #first = 0;
  #count = 0;
  /** Seconds since the ring was last empty, which a float32 holds well. */
  #time = 0;
  /** @type {Map<string | number, { position: Vector, direction: Vector }>} */
  #lastPoses = new Map();
  /** @type {Source[]} */
  #others = [];
  /** @type {Uniforms} */
  #uniforms = {};

  /** @param {Stage} stage @param {Layer<"emitter">} layer */
  constructor(stage, layer) {
    this.#stage = stage;
    this.#layer = layer;
    this.tool = stage.hand.tools.find(({ id }) => id === layer.tool) ?? UNLISTED_TOOL;
    stage.gpu.prepare("spray");
  }

  get #capacity() {
    return this.#drops.length / DROP_FLOATS;
  }

  /** @param {Moment} moment */
  advance({ elapsed, client, cutOff, head }) {
    const { gpu, hand, labels, mirror } = this.#stage;
    const layer = this.#layer;
    const update = cutOff ? undefined : mirror.data("sources", layer.id);
    const sources = update?.sources ?? [];
    this.#others = layer.tool ? sources.filter((source) => source.client !== client) : [];
    for (const { label, position, direction } of this.#others) {
      if (label) labels.add(label, add(position, unit(direction), -this.tool.length), 0.1);
    }

    this.#time = this.#count ? this.#time + elapsed : 0;
    while (this.#count && this.#drops[this.#first * DROP_FLOATS + 3] < this.#time - layer.life) {
      this.#first = (this.#first + 1) % this.#capacity;
      this.#count--;
    }
    this.#reserve(sources.length);
    const end = this.#first + this.#count;
    const poses = new Map();
    const held = [];
    let born = 0;
    this.rumble = 0;
    for (const source of sources) {
      const own = source.client === client;
      const pose = own && layer.tool ? hand.tool?.id === layer.tool && hand.pose : source;
      if (!pose) continue;
      const moved = { ...source, ...pose, wind: add(source.wind, update?.wind ?? ORIGIN) };
      if (own) this.rumble = Math.max(this.rumble, source.rumble);
      // One that nobody holds may be somewhere new in each update, and has no way that it came by.
      if (source.client) poses.set(source.client, pose);
      held.push(moved);
      born += this.#emit(moved, this.#lastPoses.get(source.client) ?? pose, Math.min(elapsed, layer.life));
    }
    this.#lastPoses = poses;
    this.hiss.follow(held, head);
    if (!this.#count || !this.#texture) return;

    const rows = this.#texture.height;
    for (let row = Math.floor(end / ROW); row * ROW < end + Math.min(born, this.#capacity); row++) {
      gpu.write(
        this.#texture,
        this.#drops.subarray((row % rows) * ROW * DROP_FLOATS),
        0,
        row % rows,
        TEXELS * ROW,
        1,
      );
    }
    const { life, size: width, growth, gravity } = layer;
    this.#uniforms = {
      ...this.#air(),
      ...{ life, width, growth, gravity },
      ...{ drops: this.#texture, table: [ROW, rows], first: this.#first, time: this.#time },
    };
  }

  /** @returns {Uniforms} */
  #air() {
    const { stream, plane } = this.#layer;
    const field = stream ? this.#stage.field(stream) : null;
    const flow = field?.flow();
    if (!field || !flow) return { ...STILL, pair: this.#stage.gpu.blank };
    const units = [...flow.offset.slice(0, 2), ...flow.scale.slice(0, 2)];
    return { ...placed(plane, field.stream.spec), pair: flow.field, units, metres: flow.size.slice(0, 2) };
  }

  /** @param {Uniforms} eye */
  opaque(eye) {
    for (const { position, direction } of this.#others)
      this.#stage.drawTool(eye, this.tool, position, direction);
  }

  /** @param {Uniforms} eye */
  translucent(eye) {
    if (this.#count)
      this.#stage.gpu.triangles(this.#count, "spray", eye, this.#stage.sky.light, this.#uniforms);
  }

  close() {
    this.hiss.close();
  }

  /**
   * The drops in the air are lost when the ring grows, which it does once for each newcomer.
   * @param {number} sources
   */
  #reserve(sources) {
    const rows = Math.ceil(Math.min(1.1 * sources * this.#layer.rate * this.#layer.life, MOST_DROPS) / ROW);
    if (rows * ROW <= this.#capacity) return;
    this.#texture = this.#stage.gpu.sized(this.#texture, "singles", TEXELS * ROW, rows);
    this.#drops = new Float32Array(rows * ROW * DROP_FLOATS);
    this.#first = this.#count = 0;
  }

  /**
   * The drops of the last `elapsed` seconds, from along the way that the source has moved.
   * @param {Source} source @param {{ position: Vector, direction: Vector }} last @param {number} elapsed
   */
  #emit({ position, direction, trigger, angle, speed, reach, wind, drag, color }, last, elapsed) {
    const drops = this.#drops;
    const capacity = this.#capacity;
    const count = clamp(Math.floor(this.#layer.rate * trigger * elapsed + Math.random()), 0, capacity);
    const [axis, lastAxis] = [unit(direction), unit(last.direction)];
    const alike = count
      ? [angle, speed, ...wind, drag ?? this.#layer.drag, ...rgba(color ?? this.#layer.color)]
      : [];
    for (let drop = 0; drop < count; drop++) {
      const ago = 1 - (drop + 1) / count;
      const at = ((this.#first + this.#count) % capacity) * DROP_FLOATS;
      for (let i = 0; i < 3; i++) {
        drops[at + i] = position[i] + ago * (last.position[i] - position[i]);
        drops[at + 4 + i] = axis[i] + ago * (lastAxis[i] - axis[i]);
      }
      drops[at + 3] = this.#time - ago * elapsed;
      drops[at + 7] = reach;
      drops[at + 8] = Math.random();
      drops[at + 9] = Math.random();
      drops.set(alike, at + 10);
      if (this.#count < capacity) this.#count++;
      else this.#first = (this.#first + 1) % capacity;
    }
    return count;
  }
}
