/** @import { Mount, Viewpoint } from "../protocol/messages.js" */
import { floorOf } from "../motion.js";
import { add, clamp, enlarged, facing, length, scaled, subtract, transform } from "../space.js";

/** Where the user's patch of floor lies in the world, and how large. */
export class Rig {
  /** The world's metres in one of the user's. It is under 1 while the world is enlarged. */
  size = 1;
  /** @type {Mount | undefined} */
  #mount;
  /** @type {{ anchor: Vector, apart: number } | undefined} In the world. */
  #grasp;
  #viewpoint;
  #feet;
  #yaw = 0;

  /** @param {Viewpoint} viewpoint */
  constructor(viewpoint) {
    this.#viewpoint = viewpoint;
    this.#feet = viewpoint.stand;
    this.goHome();
  }

  get pose() {
    if (this.#mount) return floorOf(this.#mount, this.#yaw);
    return enlarged(facing(this.#feet, [-Math.sin(this.#yaw), 0, -Math.cos(this.#yaw)]), this.size);
  }

  get riding() {
    return this.#mount !== undefined;
  }

  /** @param {Mount | undefined} mount */
  ride(mount) {
    const was = this.riding;
    this.#mount = mount;
    if (was !== this.riding) this.goHome();
  }

  goHome() {
    const { stand, target } = this.#viewpoint;
    this.#feet = stand;
    this.size = 1;
    this.#yaw = this.riding ? 0 : Math.atan2(stand[0] - target[0], stand[2] - target[2]);
  }

  /** @param {Vector} head on the rig */
  stepInside(head) {
    const { zoom, inside, target } = this.#viewpoint;
    this.size = 1 / zoom;
    this.#pin(head, inside ?? target);
  }

  /**
   * The world follows two hands that hold it, and grows as they part.
   * @param {Vector[]} hands on the rig: those that are gripping
   */
  grasp(hands) {
    const apart = hands.length === 2 ? length(subtract(hands[0], hands[1])) : 0;
    if (!apart || this.riding || !(this.#viewpoint.zoom > 1)) {
      this.#grasp = undefined;
      return false;
    }
    const middle = scaled(add(hands[0], hands[1]), 0.5);
    this.#grasp ??= { anchor: transform(this.pose, middle), apart: apart * this.size };
    this.size = clamp(this.#grasp.apart / apart, 1 / this.#viewpoint.zoom, 1);
    this.#pin(middle, this.#grasp.anchor);
    return true;
  }

  /**
   * Never farther out than the scene allows, nor below its floor unless it is enlarged.
   * @param {Vector} step in the world
   */
  travel(step) {
    const { stand, target, roam } = this.#viewpoint;
    const centre = this.size < 1 ? target : stand;
    const goal = add(this.#feet, step);
    if (this.size === 1) goal[1] = Math.max(goal[1], Math.min(stand[1], this.#feet[1], 0));
    const away = subtract(goal, centre);
    // Hands may have pulled the user past the limit, from where a step must not throw them back.
    const farthest = Math.max(roam, length(subtract(this.#feet, centre)));
    this.#feet = add(centre, away, Math.min(farthest / length(away), 1) || 0);
  }

  /**
   * About the head, which would otherwise be swung sideways.
   * @param {number} angle to the left @param {Vector} head on the rig
   */
  turn(angle, head) {
    const before = transform(this.pose, head);
    this.#yaw += angle;
    this.travel(subtract(before, transform(this.pose, head)));
  }

  /** @param {Vector} point on the rig @param {Vector} place in the world, where it is to be */
  #pin(point, place) {
    this.#feet = add(this.#feet, subtract(place, transform(this.pose, point)));
  }
}
