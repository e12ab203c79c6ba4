/** @import { Lamp, Update } from "../../protocol/messages.js" */
/** @import { Uniforms } from "../gpu.js" */
/** @import { Moment, Stage } from "../stage.js" */
import { turnedWith } from "../../motion.js";
import { update } from "../../protocol/messages.js";
import { add, ORIGIN, unit } from "../../space.js";
import { rgba } from "../gpu.js";

// As the passes `fall` and `sky` have them.
const PERIOD = 120; // seconds
const BOX = 12; // metres
const MOST_FLAKES = 6000;

const DEFAULTS = /** @type {Update<"outdoors">} */ (
  update(Object.assign(Object.create(null), { type: "outdoors", layer: "" }), "")
);
const NO_LAMP = { lamp: [0, -1e3, 0, 1], lampAxis: [0, -1, 0, 0.5], lampColor: ORIGIN };

/** @param {string} color */
const rgb = (color) => rgba(color).slice(0, 3);

/** The light that surfaces and spray are seen in and, where the scene has them, the sky and what falls. */
export class Sky {
  /** @type {Uniforms} */
  light = {};
  /** @type {Update<"outdoors"> | undefined} It stays while a scene is sent again. */
  #newest;
  /** @type {Update<"outdoors"> | undefined} The same, unless it is hidden. */
  #outdoors;
  /** @type {Uniforms | undefined} */
  #colors;
  /** @type {Map<string, Uniforms>} The eye that each program was last lit for. */
  #lit = new Map();
  #drift = ORIGIN;
  #stage;
  #layer;

  /** @param {Stage} stage */
  constructor(stage) {
    this.#stage = stage;
    this.#layer = stage.mirror.scene.layers.find(({ kind }) => kind === "sky")?.id ?? "";
    if (this.#layer) stage.gpu.prepare("sky", "fall");
  }

  get showing() {
    return this.#outdoors !== undefined;
  }

  /** @param {Moment} moment */
  advance({ wall, elapsed, head }) {
    const { mirror } = this.#stage;
    this.#newest = mirror.data("outdoors", this.#layer) ?? this.#newest;
    const outdoors = mirror.hidden.includes(this.#layer) ? undefined : this.#newest;
    const { zenith, horizon, clouds, visibility, sun, sunlight, lamp, wind } = outdoors ?? DEFAULTS;
    if (!this.#colors || outdoors !== this.#outdoors) {
      this.#colors = {
        zenith: [...rgb(zenith), clouds],
        horizon: [...rgb(horizon), visibility],
        sun: unit(sun),
        sunlight: rgb(sunlight),
      };
    }
    this.#outdoors = outdoors;
    this.#drift = add(this.#drift, wind, elapsed).map((metres) => metres % BOX || 0);
    this.light = { ...this.#colors, ...this.#shining(lamp), seconds: wall % PERIOD, head };
  }

  /**
   * Gives a program the eye and the light, once for all the meshes that it draws.
   * @param {string} program @param {Uniforms} eye
   */
  shineOn(program, eye) {
    if (this.#lit.get(program) !== eye) this.#stage.gpu.use(program, eye, this.light);
    this.#lit.set(program, eye);
  }

  /** @param {Uniforms} eye */
  drawBehind(eye) {
    if (this.#outdoors) this.#stage.gpu.triangles(12, "sky", eye, this.light);
  }

  /** @param {Uniforms} eye */
  drawFall(eye) {
    const { snow, rain, wind } = this.#outdoors ?? DEFAULTS;
    const count = Math.round(MOST_FLAKES * Math.min(snow + rain, 1));
    if (count)
      this.#stage.gpu.triangles(count, "fall", eye, this.light, {
        amounts: [snow, rain],
        wind,
        drift: this.#drift,
      });
  }

  /** @param {Lamp | null} lamp */
  #shining(lamp) {
    if (!lamp) return NO_LAMP;
    let { position, direction } = lamp;
    if (lamp.mount) {
      const { ridden, mounts } = this.#stage.motion;
      const mount = ridden?.name === lamp.mount ? ridden : mounts.find(({ name }) => name === lamp.mount);
      if (!mount) return NO_LAMP;
      position = add(
        mount.position,
        turnedWith(mount, [mount.stretch * position[0], position[1], position[2]]),
      );
      direction = turnedWith(mount, direction);
    }
    return {
      lamp: [...position, lamp.reach],
      lampAxis: [...unit(direction), Math.cos(lamp.angle)],
      lampColor: rgb(lamp.color),
    };
  }
}
