/** @import { Mount, Viewpoint } from "../protocol/messages.js" */
/** @import { Matrix } from "../space.js" */
import { heading } from "../motion.js";
import { add, clamp, column, facing, length, subtract, transformDirection, UP, unit } from "../space.js";

const FULL_ASPECT = 1.55; // a narrower window keeps this one's width of view
const STEEPEST = 1.55;
const PAST_THE_SKY = 400; // metres
const EYE_HEIGHT = 1.65;

/** What the two cameras share. */
class Lens {
  aspect = FULL_ASPECT;
  /** The tangent of half the vertical field of view, in a wide window. */
  opening = Math.tan(Math.PI / 8);

  get halfField() {
    return this.opening * Math.max(1, FULL_ASPECT / this.aspect);
  }

  /** @param {number} near @param {number} far */
  between(near, far) {
    const focal = 1 / this.halfField;
    const [slope, shift] = [(far + near) / (near - far), (2 * far * near) / (near - far)];
    return [focal / this.aspect, 0, 0, 0, 0, focal, 0, 0, 0, 0, slope, -1, 0, 0, shift, 0];
  }

  /**
   * Here and below, x and y are in half heights of the picture, right and up from its centre.
   * @param {Matrix} pose @param {number} x @param {number} y
   */
  ray(pose, x, y) {
    const { halfField } = this;
    return {
      origin: column(pose, 3),
      direction: unit(transformDirection(pose, [x * halfField, y * halfField, -1])),
    };
  }
}

/** Orbits a target. */
export class OrbitCamera extends Lens {
  /** @param {Viewpoint} viewpoint */
  constructor({ eye, target }) {
    super();
    const away = subtract(eye, target);
    this.target = target;
    this.home = length(away) || 1;
    this.distance = this.home;
    this.yaw = Math.atan2(away[0], away[2]);
    this.pitch = Math.asin(away[1] / this.home);
  }

  get pose() {
    const forward = heading(this.yaw + Math.PI / 2, -this.pitch);
    return facing(add(this.target, forward, -this.distance), forward);
  }

  get projection() {
    return this.between(0.02 * this.distance, Math.max(200 * this.home, PAST_THE_SKY));
  }

  /** @param {number} x @param {number} y */
  orbit(x, y) {
    this.yaw -= 1.6 * x;
    this.pitch = clamp(this.pitch - 1.6 * y, -STEEPEST, STEEPEST);
  }

  /** @param {number} x @param {number} y */
  pan(x, y) {
    const { pose } = this;
    const reach = -this.distance * this.halfField;
    this.target = add(add(this.target, column(pose, 0), reach * x), column(pose, 1), reach * y);
  }

  /** @param {number} factor */
  zoom(factor) {
    this.distance = clamp(this.distance * factor, this.home / 20, 5 * this.home);
  }
}

/** The eyes of a user who stands on a mount. */
export class RiderCamera extends Lens {
  /** @override */
  opening = Math.tan(Math.PI / 6);
  yaw = 0;
  pitch = (-25 * Math.PI) / 180;

  /** @param {Mount} mount */
  constructor(mount) {
    super();
    this.mount = mount;
  }

  get pose() {
    const { position, yaw } = this.mount;
    return facing(add(position, UP, EYE_HEIGHT), heading(yaw + this.yaw, this.pitch));
  }

  get projection() {
    return this.between(0.1, PAST_THE_SKY);
  }

  /**
   * The world follows the drag.
   * @param {number} x @param {number} y
   */
  orbit(x, y) {
    this.yaw += 2 * this.halfField * x;
    this.pitch = clamp(this.pitch - 2 * this.halfField * y, -STEEPEST, STEEPEST);
  }

  pan = this.orbit;

  /** @param {number} factor */
  zoom(factor) {
    this.opening = clamp(this.opening * factor, 0.15, 1);
  }
}
