/** @import { Show } from "../show.js" */
/** @import { Keys } from "./menu.js" */
/** @import { Rig } from "./rig.js" */
import { driveOf } from "../motion.js";
import { add, length, ORIGIN, scaled, transformDirection } from "../space.js";

const SPEED = 1.2; // m/s
const STEP = 0.75; // m
const NUDGE = 0.8; // seconds for which a key drives

/** Sticks and the menu's keys. They move the user or, while the user rides, drive what carries them. */
export class Travel {
  #nudge = ORIGIN;
  #nudgeLeft = 0;
  #show;
  #rig;

  /** @param {Show} show @param {Rig} rig */
  constructor(show, rig) {
    this.#show = show;
    this.#rig = rig;
  }

  /**
   * By their text, for tracked hands, which have no sticks.
   * @returns {Keys}
   */
  keys() {
    const { viewpoint, layers } = this.#show.mirror.scene;
    const rides = layers.some(({ kind }) => kind === "motion");
    if (!rides && viewpoint.roam * viewpoint.zoom <= 2 * STEP) return {};
    const ways = {
      "◀": [-1, 0, 0],
      "▲": [0, 0, 1],
      "▼": [0, 0, -1],
      "▶": [1, 0, 0],
      Up: [0, 1, 0],
      Down: [0, -1, 0],
    };
    return Object.fromEntries(Object.entries(ways).map(([text, way]) => [text, () => this.#step(way)]));
  }

  /** @param {Vector} wish to the right, up and ahead @param {Vector} gaze on the rig @param {number} elapsed */
  advance(wish, gaze, elapsed) {
    const rig = this.#rig;
    /** @param {Vector} looking @param {Vector} way */
    const inWorld = (looking, way) => driveOf(transformDirection(rig.pose, looking), way);
    this.#nudgeLeft -= elapsed;
    if (rig.riding) {
      const nudged = this.#nudgeLeft > 0 && !length(wish);
      this.#show.hand.drive(nudged ? inWorld([0, 0, -1], this.#nudge) : inWorld(gaze, wish));
      return;
    }
    this.#show.hand.drive(ORIGIN);
    const gentler = add(wish, [0, wish[1], 0], -0.5);
    if (length(wish)) rig.travel(scaled(inWorld(gaze, gentler), SPEED * rig.size * elapsed));
  }

  /** @param {Vector} way */
  #step(way) {
    const rig = this.#rig;
    if (rig.riding) [this.#nudge, this.#nudgeLeft] = [way, NUDGE];
    else rig.travel(transformDirection(rig.pose, scaled([way[0], way[1] / 2, -way[2]], STEP)));
  }
}
