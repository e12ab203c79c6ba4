/** @import { Cut } from "../gl/flow/cut.js" */
/** @import { OrbitCamera, RiderCamera } from "./camera.js" */
import { add, dot, inverse, length, transform, transformDirection, unit } from "../space.js";

const CLICK = 4; // points that a click may move
const FACING = Math.cos((25 * Math.PI) / 180);

/** One press of a mouse, a finger or a key on a cut. A drag slides it, and a click turns it. */
export class CutDrag {
  #moved = false;
  #cut;
  #through;
  #start;
  #gain;

  /** @param {Cut} cut @param {OrbitCamera | RiderCamera} camera @param {number[]} cursor */
  constructor(cut, { pose, halfField }, cursor) {
    this.#cut = cut;
    this.#through = cut.through;
    this.#start = cursor;
    const middle = transform(inverse(pose), cut.middle);
    const lift = transformDirection(inverse(pose), cut.lift);
    const reach = -middle[2] * halfField; // metres in a half height of the picture
    const away = dot(unit(lift), unit(middle));
    const image = add(lift, middle, -lift[2] / middle[2]);
    // The grid's metres along the normal, for each way that the cursor goes.
    this.#gain =
      Math.abs(away) > FACING
        ? [0, (Math.sign(away) * reach) / length(lift)]
        : image.map((part) => (reach * part) / dot(image, image));
  }

  /** @param {number[]} cursor @param {number} points in a half height of the picture */
  follow([x, y], points) {
    const [right, up] = [x - this.#start[0], y - this.#start[1]];
    this.#moved ||= Math.hypot(right, up) * points >= CLICK;
    if (this.#moved)
      this.#cut.put(add(this.#through, this.#cut.normal, right * this.#gain[0] + up * this.#gain[1]));
  }

  end() {
    if (!this.#moved) this.#cut.turn();
  }
}
