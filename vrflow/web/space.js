// Vectors of three, and 4x4 matrices column after column, as WebGL and WebXR have them.
/** @import { Plane, Stream } from "./protocol/messages.js" */

/** @typedef {ArrayLike<number> & Iterable<number>} Matrix */
/** @typedef {{ origin: Vector, direction: Vector }} Ray */
/**
 * @typedef {{ corner: Vector, across: Vector, up: Vector }} Rectangle Its bottom left corner and whole edges.
 */
/** @typedef {Rectangle & { deep: Vector }} Box */

export const ORIGIN = [0, 0, 0];
export const UP = [0, 1, 0];

/**
 * `a + times * b`
 * @param {Vector} a @param {Vector} b
 */
export const add = (a, b, times = 1) => [a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]];
/** @param {Vector} a @param {Vector} b */
export const subtract = (a, b) => add(a, b, -1);
/** @param {Vector} a @param {number} times */
export const scaled = (a, times) => add(ORIGIN, a, times);
/** @param {Vector} a @param {Vector} b */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @param {Vector} a @param {Vector} b */
export const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];
/** @param {Vector} a */
export const length = (a) => Math.sqrt(dot(a, a));
/** @param {Vector} a */
export const unit = (a) => scaled(a, 1 / (length(a) || 1));
/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {Matrix} a @param {Matrix} b */
export function multiply(a, b) {
  const product = new Array(16);
  for (let i = 0; i < 16; i++) {
    const row = i & 3;
    const at = i & 12;
    product[i] = a[row] * b[at] + a[row + 4] * b[at + 1] + a[row + 8] * b[at + 2] + a[row + 12] * b[at + 3];
  }
  return product;
}

/** @param {Matrix} matrix @param {number} index 0 to 2 for its axes, 3 for its position */
export const column = (matrix, index) => [matrix[4 * index], matrix[4 * index + 1], matrix[4 * index + 2]];

/**
 * A pose at `position` whose -z points along `forward`, with its x level.
 * @param {Vector} position @param {Vector} forward
 */
export function facing(position, forward) {
  const z = scaled(unit(forward), -1);
  const x = Math.abs(z[1]) > 0.9999 ? [1, 0, 0] : unit(cross(UP, z));
  const y = cross(z, x);
  const [a, b, c] = position;
  return [x[0], x[1], x[2], 0, y[0], y[1], y[2], 0, z[0], z[1], z[2], 0, a, b, c, 1];
}

export const IDENTITY = facing(ORIGIN, [0, 0, -1]);

/** @param {number[]} pose @param {number} times along each of its own axes */
export const enlarged = (pose, times) => pose.map((value, index) => (index < 12 ? times * value : value));

/**
 * For a matrix that only turns, moves and enlarges evenly.
 * @param {Matrix} m
 */
export function inverse(m) {
  const share = 1 / dot(column(m, 0), column(m, 0));
  const [x, y, z] = [0, 1, 2].map((axis) => -share * dot(column(m, axis), column(m, 3)));
  return enlarged([m[0], m[4], m[8], 0, m[1], m[5], m[9], 0, m[2], m[6], m[10], 0, x, y, z, 1], share);
}

/** @param {Matrix} m @param {Vector} point */
export const transform = (m, [x, y, z]) =>
  [0, 1, 2].map((i) => m[i] * x + m[i + 4] * y + m[i + 8] * z + m[i + 12]);

/** @param {Matrix} pose @param {Vector} direction */
export const transformDirection = (pose, direction) => subtract(transform(pose, direction), column(pose, 3));

/**
 * Where a stream's grid lies in the world.
 * @param {Plane} plane @param {Stream} stream @returns {Box}
 */
export function placed({ origin, x, y, z }, { extent: [left, right, bottom, top, near = 0, far = 0] }) {
  return {
    corner: add(add(add(origin, x, left), y, bottom), z, near),
    across: scaled(x, right - left),
    up: scaled(y, top - bottom),
    deep: scaled(z, far - near),
  };
}

/**
 * A point's place in a box, from 0 to 1 each way. It is projected onto a box with no depth.
 * @param {Vector} point @param {Box} box
 */
export function placeIn(point, box) {
  const { corner, deep } = box;
  return [...project(point, box), length(deep) ? dot(subtract(point, corner), deep) / dot(deep, deep) : 0.5];
}

/** @param {Matrix} pose @param {number} width @param {number} height @returns {Rectangle} */
export function centredOn(pose, width, height) {
  const corner = transform(pose, [-width / 2, -height / 2, 0]);
  return { corner, across: scaled(column(pose, 0), width), up: scaled(column(pose, 1), height) };
}

/**
 * Where a point projects onto a rectangle, which runs from 0 to 1 each way.
 * @param {Vector} point @param {Rectangle} on
 */
function project(point, { corner, across, up }) {
  const away = subtract(point, corner);
  return [dot(away, across) / dot(across, across), dot(away, up) / dot(up, up)];
}

/** @param {Ray} ray @param {Rectangle} rectangle */
export function hitRectangle({ origin, direction }, rectangle) {
  const normal = cross(rectangle.across, rectangle.up);
  const distance = dot(subtract(rectangle.corner, origin), normal) / dot(direction, normal);
  const [u, v] = project(add(origin, direction, distance), rectangle);
  return distance > 0 && u >= 0 && u <= 1 && v >= 0 && v <= 1 ? { distance, u, v } : null;
}
