/** @import { Mount } from "./protocol/messages.js" */
/** @import { Mirror } from "./protocol/mirror.js" */
import { add, facing, length, scaled, subtract } from "./space.js";

const EASING = 0.1; // seconds
const CUT = 3; // metres, past which a mount has jumped

/** The scene's mounts, eased from one update to the next. */
export class Motion {
  /** @type {Mount[]} */
  mounts = [];
  /** @type {Mount | undefined} The one that the user stands on. */
  ridden;
  #time = Number.NEGATIVE_INFINITY;
  #mirror;
  #layer;

  /** @param {Mirror} mirror */
  constructor(mirror) {
    this.#mirror = mirror;
    this.#layer = mirror.scene.layers.find(({ kind }) => kind === "motion")?.id ?? "";
  }

  /** @param {number} time on the page's clock @param {string | undefined} client this one's id */
  advance(time, client) {
    const share = 1 - Math.exp(-Math.max(time - this.#time, 0) / EASING);
    this.#time = time;
    // While a scene is sent again they stay, so that a rider is not set down.
    this.mounts = (this.#mirror.data("mounts", this.#layer)?.mounts ?? this.mounts).map((goal, index) => {
      const last = this.mounts[index];
      const step = last?.name === goal.name ? subtract(goal.position, last.position) : null;
      if (!step || !(length(step) <= CUT)) return goal;
      return {
        name: goal.name,
        rider: goal.rider,
        position: add(last.position, step, share),
        yaw: last.yaw + share * shortWay(goal.yaw - last.yaw),
        pitch: last.pitch + share * shortWay(goal.pitch - last.pitch),
        stretch: last.stretch + share * (goal.stretch - last.stretch),
      };
    });
    this.ridden = this.mounts.find(({ rider }) => rider === client);
  }
}

/** @param {number} angle */
const shortWay = (angle) => angle - 2 * Math.PI * Math.round(angle / (2 * Math.PI));

/**
 * The unit vector that a yaw and a pitch turn x to.
 * @param {number} yaw
 */
export const heading = (yaw, pitch = 0) => [
  Math.cos(pitch) * Math.cos(yaw),
  Math.sin(pitch),
  -Math.cos(pitch) * Math.sin(yaw),
];

/**
 * A vector of a mount's axes in the world's, as the pass `surface` turns it.
 * @param {Mount} mount @param {Vector} vector
 */
export function turnedWith({ yaw, pitch }, [x, y, z]) {
  const along = scaled(heading(yaw, pitch), x);
  return add(add(along, heading(yaw, pitch + Math.PI / 2), y), heading(yaw - Math.PI / 2), z);
}

/**
 * A rider's floor, whose -z is straight ahead.
 * @param {Mount} mount @param {number} turn to the left of that
 */
export const floorOf = ({ position, yaw }, turn) => facing(position, heading(yaw + turn));

/**
 * A pose's `drive`.
 * @param {Vector} gaze in the world @param {Vector} wish to the right, up and ahead
 */
export function driveOf([x, , z], [right, up, ahead]) {
  const share = 1 / (Math.hypot(x, z) || 1) / Math.max(Math.hypot(right, ahead), 1.000001);
  return [share * (ahead * x - right * z), up, share * (ahead * z + right * x)];
}
