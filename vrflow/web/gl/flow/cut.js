/** @import { Layer, Stream } from "../../protocol/messages.js" */
/** @import { Rectangle } from "../../space.js" */
import { add, clamp, cross, dot, ORIGIN, placed, placeIn, scaled, subtract, unit } from "../../space.js";

const AXES = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];
const SNAP = Math.cos(Math.PI / 12);

/** @param {Vector} vector */
const mainAxis = (vector) => vector.map(Math.abs).indexOf(Math.max(...vector.map(Math.abs)));

/** Where a slice lies in its grid. In a volume the user moves it, as docs/layers.md says. */
export class Cut {
  /** In the grid's own metres and axes. */
  through = ORIGIN;
  normal = AXES[2];
  /** @type {Rectangle} What covers the cut, as places in the grid. */
  inGrid = { corner: [0, 0, 0.5], across: AXES[0], up: AXES[1] };
  /** @type {Rectangle} The same in the world. */
  inWorld;
  #box;
  #low;
  #size;
  #cells;

  /** @param {Layer<"slice">} layer @param {Stream} stream */
  constructor({ plane, cut }, stream) {
    const { extent, nx, ny, nz } = stream;
    this.#box = this.inWorld = placed(plane, stream);
    this.#low = AXES.map((_, axis) => extent[2 * axis]);
    this.#size = this.#low.map((low, axis) => extent[2 * axis + 1] - low);
    this.#cells = [nx, ny, nz];
    this.movable = nz > 1;
    if (this.movable) this.put(cut.through, cut.normal);
  }

  /** `through` in the world. */
  get middle() {
    return add(this.#box.corner, this.#toWorld(subtract(this.through, this.#low)));
  }

  /** In the world, a metre of the grid's along the normal. */
  get lift() {
    return this.#toWorld(this.normal);
  }

  /**
   * Whether a point of the rectangle lies within the grid.
   * @param {Vector} point in the world
   */
  holds(point) {
    return placeIn(point, this.#box).every((share) => share >= 0 && share <= 1);
  }

  /** @param {{ position: Vector, direction: Vector }} pose of a tool's tip, in the world */
  holdAt({ position, direction }) {
    const through = placeIn(position, this.#box).map(
      (share, axis) => this.#low[axis] + share * this.#size[axis],
    );
    const normal = unit(AXES.map((axis) => dot(direction, this.#toWorld(axis))));
    const main = mainAxis(normal);
    this.put(through, Math.abs(normal[main]) > SNAP ? AXES[main] : scaled(normal, Math.sign(normal[main])));
  }

  turn() {
    this.put(this.through, AXES[(mainAxis(this.normal) + 1) % 3]);
  }

  /** @param {Vector} through @param {Vector} normal */
  put(through, normal = this.normal) {
    const size = this.#size;
    const within = subtract(through, this.#low).map((metres, axis) => {
      const margin = size[axis] / this.#cells[axis] / 2;
      return clamp(metres, margin, size[axis] - margin);
    });
    this.through = add(this.#low, within);
    this.normal = unit(normal);
    // Each edge spans the grid's shadow on its direction.
    const right = unit(cross(Math.abs(this.normal[1]) < 0.9 ? AXES[1] : [0, 0, -1], this.normal));
    const [across, up] = [right, cross(this.normal, right)].map((way) =>
      scaled(way, dot(way.map(Math.abs), size)),
    );
    const middle = scaled(size, 0.5);
    const centre = add(middle, this.normal, dot(subtract(within, middle), this.normal));
    const corner = add(centre, add(across, up), -0.5);
    this.inGrid = { corner: this.#toPlace(corner), across: this.#toPlace(across), up: this.#toPlace(up) };
    this.inWorld = {
      corner: add(this.#box.corner, this.#toWorld(corner)),
      across: this.#toWorld(across),
      up: this.#toWorld(up),
    };
  }

  /** @param {Vector} span in the grid's metres */
  #toPlace(span) {
    return span.map((metres, axis) => metres / this.#size[axis]);
  }

  /** @param {Vector} span in the grid's metres */
  #toWorld(span) {
    const { across, up, deep } = this.#box;
    const [x, y, z] = this.#toPlace(span);
    return add(add(scaled(across, x), up, y), deep, z);
  }
}
