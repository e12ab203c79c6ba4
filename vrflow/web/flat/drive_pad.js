import { add, ORIGIN } from "../space.js";
import { element, update } from "../ui/dom.js";

/** @type {Record<string, [string, Vector]>} A key's name, and its way: right, up and ahead. */
const KEYS = {
  KeyQ: ["Down", [0, -1, 0]],
  KeyW: ["Forward", [0, 0, 1]],
  KeyE: ["Up", [0, 1, 0]],
  KeyA: ["Left", [-1, 0, 0]],
  KeyS: ["Back", [0, 0, -1]],
  KeyD: ["Right", [1, 0, 0]],
};

/** The keys that drive a mount. They are on the picture too, for a finger, and so that they are found. */
export class DrivePad {
  root = element("div", { className: "drive-pad", role: "group", ariaLabel: "Drive", hidden: true });
  /** @type {Set<string>} */
  #held = new Set();

  constructor() {
    for (const [code, [name]] of Object.entries(KEYS)) {
      const key = element(
        "button",
        { type: "button", tabIndex: -1 },
        element("kbd", {}, code.slice(-1)),
        name,
      );
      key.onpointerdown = (event) => {
        event.preventDefault(); // the picture keeps the focus
        this.press(code);
      };
      key.onpointerup = key.onpointerleave = () => this.release(code);
      key.oncontextmenu = (event) => event.preventDefault();
      this.root.append(key);
    }
  }

  /** To the right, up and ahead. */
  get wish() {
    return [...this.#held].reduce((sum, code) => add(sum, KEYS[code][1]), ORIGIN);
  }

  /** @param {boolean} riding */
  offer(riding) {
    update(this.root, { hidden: !riding });
    if (!riding) this.releaseAll();
  }

  /**
   * Whether the key drives.
   * @param {string} code
   */
  press(code) {
    if (this.root.hidden || !KEYS[code]) return false;
    this.#held.add(code);
    return true;
  }

  /** @param {string} code */
  release(code) {
    this.#held.delete(code);
  }

  releaseAll() {
    this.#held.clear();
  }
}
