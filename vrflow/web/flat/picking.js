/** @import { Layer } from "../protocol/messages.js" */
/** @import { Ray } from "../space.js" */
import { floatsOf, indicesOf } from "../codec/integers.js";
import { cross, dot, subtract } from "../space.js";

const BATCH = 32; // triangles in a bounding box

/** Finds where rays strike a mesh. Triangles that are listed together lie together, so boxes skip most. */
export class MeshTarget {
  /** @type {{ low: Vector, high: Vector, corners: Vector[] }[]} */
  #batches = [];

  /** @param {Layer<"mesh">} layer */
  constructor(layer) {
    const floats = floatsOf(layer.vertices);
    const points = Array.from({ length: floats.length / 3 }, (_, i) => [
      ...floats.subarray(3 * i, 3 * i + 3),
    ]);
    const indices = indicesOf(layer.triangles);
    for (let first = 0; first < indices.length; first += 3 * BATCH) {
      const corners = Array.from(indices.subarray(first, first + 3 * BATCH), (index) => points[index]);
      const [low, high] = [Math.min, Math.max].map((end) =>
        [0, 1, 2].map((i) => end(...corners.map((p) => p[i]))),
      );
      this.#batches.push({ low, high, corners });
    }
  }

  /**
   * The distance to the first hit, or `nearest` if there is none before that.
   * @param {Ray} ray @param {number} nearest
   */
  hit(ray, nearest) {
    for (const { low, high, corners } of this.#batches) {
      if (!entersBox(ray, low, high, nearest)) continue;
      for (let i = 0; i < corners.length; i += 3) {
        nearest = Math.min(nearest, hitTriangle(ray, corners[i], corners[i + 1], corners[i + 2]));
      }
    }
    return nearest;
  }
}

/** @param {Ray} ray @param {Vector} low @param {Vector} high @param {number} before */
function entersBox({ origin, direction }, low, high, before) {
  let [enter, leave] = [0, before];
  for (let i = 0; i < 3; i++) {
    const a = (low[i] - 1e-6 - origin[i]) / direction[i];
    const b = (high[i] + 1e-6 - origin[i]) / direction[i];
    enter = Math.max(enter, Math.min(a, b));
    leave = Math.min(leave, Math.max(a, b));
  }
  return enter <= leave;
}

/** @param {Ray} ray @param {Vector} a @param {Vector} b @param {Vector} c */
function hitTriangle({ origin, direction }, a, b, c) {
  const first = subtract(b, a);
  const second = subtract(c, a);
  const away = subtract(origin, a);
  const p = cross(direction, second);
  const q = cross(away, first);
  const volume = dot(first, p);
  const u = dot(away, p) / volume;
  const v = dot(direction, q) / volume;
  const distance = dot(second, q) / volume;
  return u >= 0 && v >= 0 && u + v <= 1 && distance > 0 ? distance : Number.POSITIVE_INFINITY;
}
