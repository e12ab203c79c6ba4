/** @import { Show } from "../show.js" */
import { driveOf } from "../motion.js";
import { toggleSound } from "../sound.js";
import { clamp, column, scaled } from "../space.js";
import { Aiming } from "./aiming.js";
import { OrbitCamera, RiderCamera } from "./camera.js";
import { CutDrag } from "./cut_drag.js";
import { DrivePad } from "./drive_pad.js";

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
/** @type {Record<string, number[]>} */
const ORBIT_KEYS = { KeyA: [1, 0], KeyD: [-1, 0], KeyW: [0, -1], KeyS: [0, 1] };
const KEY_STEP = 0.02;
const NOTCH = 1.1; // what a wheel's notch does to a standoff
const SECOND_FINGER = 250; // milliseconds for which a touch may still become a pinch

/**
 * Mouse, fingers and keys. A drag that starts where the tool can be used uses it; any other moves the camera.
 */
export class Steering {
  /** @type {RiderCamera | undefined} */
  #rider;
  /** Whether a rider has chosen to see the scene from outside. */
  #outside = false;
  #pad = new DrivePad();
  /** @type {Map<number, number[]>} Where each pressed pointer is. */
  #pressed = new Map();
  /** @type {number[] | null} */
  #cursor = null;
  /** Where the keys left it. They go on from there once the focus is back. */
  #keyCursor = [0, 0];
  #trigger = 0;
  /** @type {CutDrag[]} */
  #cutDrags = [];
  #touchTimer = 0;
  #events = new AbortController();
  #canvas;
  #show;
  #aiming;
  #orbiter;

  /** @param {HTMLCanvasElement} canvas @param {Show} show */
  constructor(canvas, show) {
    this.#canvas = canvas;
    this.#show = show;
    this.#aiming = new Aiming(show);
    this.#orbiter = new OrbitCamera(show.mirror.scene.viewpoint);
    canvas.after(this.#pad.root);
    const options = { signal: this.#events.signal, passive: false };
    canvas.addEventListener("pointerdown", (event) => this.#press(event), options);
    canvas.addEventListener("pointermove", (event) => this.#drag(event), options);
    canvas.addEventListener("pointerup", (event) => this.#release(event), options);
    canvas.addEventListener("pointercancel", (event) => this.#release(event), options);
    canvas.addEventListener("pointerleave", () => this.#putDown(), options);
    canvas.addEventListener("blur", () => this.#letGo(), options);
    canvas.addEventListener("contextmenu", (event) => event.preventDefault(), options);
    canvas.addEventListener("wheel", (event) => this.#wheel(event), options);
    canvas.addEventListener("keydown", (event) => this.#key(event), options);
    canvas.addEventListener("keyup", (event) => this.#keyUp(event), options);
  }

  get camera() {
    return this.#throughEyes ?? this.#orbiter;
  }

  get #throughEyes() {
    return this.#outside ? undefined : this.#rider;
  }

  /** Whether the tool is seen from behind its holder's hand, and not along its own line. */
  get inHand() {
    return this.#throughEyes !== undefined;
  }

  close() {
    clearTimeout(this.#touchTimer);
    this.#events.abort();
    this.#pad.root.remove();
  }

  /**
   * Call for each picture, once the mounts have moved.
   * @param {number} aspect
   */
  advance(aspect) {
    const { hand, motion } = this.#show;
    const { ridden } = motion;
    this.#rider = ridden && Object.assign(this.#rider ?? new RiderCamera(ridden), { mount: ridden });
    this.#pad.offer(ridden !== undefined);
    this.camera.aspect = aspect;
    hand.drive(driveOf(scaled(column(this.camera.pose, 2), -1), this.#pad.wish));
    if (this.#cursor || hand.driving) this.#aim();
    else hand.putDown();
  }

  /** Puts the tool under the cursor, and tells whether it can be used there. */
  #aim() {
    const { hand } = this.#show;
    const { camera } = this;
    const { pose } = camera;
    const [x, y] = this.#cursor ?? this.#keyCursor;
    if (!hand.tool || !(this.#cursor || hand.driving)) return false;
    const { position, direction, hit } = this.#aiming.place(
      hand.tool,
      camera.ray(pose, x, y),
      this.inHand ? pose : null,
    );
    hand.move({ position, direction, trigger: this.#trigger });
    for (const drag of this.#cutDrags) drag.follow([x, y], this.#canvas.clientHeight / 2);
    return hit || hand.tool.standoffs !== null || Boolean(this.#show.stage?.cutsInHand.length);
  }

  /** @param {number} trigger */
  #pull(trigger) {
    const cursor = this.#cursor;
    if (trigger && !this.#trigger && cursor)
      this.#cutDrags = this.#show.stage?.cutsInHand.map((cut) => new CutDrag(cut, this.camera, cursor)) ?? [];
    this.#trigger = trigger;
    this.#aim();
    if (!trigger) for (const drag of this.#cutDrags.splice(0)) drag.end();
  }

  #putDown() {
    clearTimeout(this.#touchTimer);
    this.#touchTimer = 0;
    this.#cursor = null;
    this.#trigger = 0;
    this.#cutDrags = [];
    this.#show.hand.putDown();
  }

  /** @param {PointerEvent} event */
  #place({ offsetX, offsetY }) {
    const { clientWidth, clientHeight } = this.#canvas;
    return [(2 * offsetX - clientWidth) / clientHeight, 1 - (2 * offsetY) / clientHeight];
  }

  /** @param {PointerEvent} event */
  #press(event) {
    this.#canvas.setPointerCapture(event.pointerId);
    this.#cursor = this.#place(event);
    this.#pressed.set(event.pointerId, this.#cursor);
    if (!(this.#pressed.size === 1 && event.button === 0 && !event.shiftKey && this.#aim())) this.#putDown();
    else if (event.pointerType !== "touch") this.#pull(1);
    else this.#touchTimer = setTimeout(() => this.#touched(), SECOND_FINGER);
  }

  /** A lone finger has stayed down, or has tapped. */
  #touched() {
    clearTimeout(this.#touchTimer);
    this.#touchTimer = 0;
    this.#pull(1);
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    const [x, y] = this.#place(event);
    const last = this.#pressed.get(event.pointerId);
    if (!last || this.#trigger || this.#touchTimer) {
      this.#cursor = [x, y];
    } else if (this.#pressed.size > 1) {
      const [otherX, otherY] = [...this.#pressed.values()].find((place) => place !== last) ?? last;
      this.camera.zoom(
        Math.hypot(last[0] - otherX, last[1] - otherY) / (Math.hypot(x - otherX, y - otherY) || 1),
      );
      this.camera.pan((x - last[0]) / 2, (y - last[1]) / 2);
    } else if (event.shiftKey || event.buttons & 4) {
      this.camera.pan(x - last[0], y - last[1]);
    } else {
      this.camera.orbit(x - last[0], y - last[1]);
    }
    if (last) this.#pressed.set(event.pointerId, [x, y]);
  }

  /** @param {PointerEvent} event */
  #release(event) {
    this.#pressed.delete(event.pointerId);
    if (this.#touchTimer && event.type === "pointerup") this.#touched();
    else if (this.#touchTimer) this.#putDown();
    this.#pull(0);
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const notches = clamp(event.deltaY / 100, -1, 1);
    if (event.ctrlKey || !this.#aiming.standOff(this.#show.hand.tool, NOTCH ** notches))
      this.camera.zoom(Math.exp(notches / 7));
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const { code, key, shiftKey } = event;
    const { camera } = this;
    const { hand, mirror } = this.#show;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (ARROWS[code]) {
      const step = shiftKey ? KEY_STEP / 8 : KEY_STEP;
      const limits = [camera.aspect, 1];
      this.#cursor = (this.#cursor ?? this.#keyCursor).map((at, i) =>
        clamp(at + step * ARROWS[code][i], -limits[i], limits[i]),
      );
      this.#keyCursor = this.#cursor;
    } else if (!shiftKey && this.#pad.press(code)) {
      // It drives for as long as it is held.
    } else if (ORBIT_KEYS[code]) {
      camera[shiftKey ? "pan" : "orbit"](
        2 * KEY_STEP * ORBIT_KEYS[code][0],
        2 * KEY_STEP * ORBIT_KEYS[code][1],
      );
    } else if (code === "Space") {
      this.#cursor ??= this.#keyCursor;
      this.#pull(1);
    } else if (["+", "=", "-"].includes(key)) camera.zoom(key === "-" ? 1.1 : 1 / 1.1);
    else if (code === "KeyT") hand.takeNext();
    else if (code === "KeyV") this.#outside = !this.#outside;
    else if (code === "KeyM") toggleSound();
    else if (code === "PageUp") this.#aiming.standOff(hand.tool, 1 / NOTCH);
    else if (code === "PageDown") this.#aiming.standOff(hand.tool, NOTCH);
    else if (code === "Home")
      [this.#orbiter, this.#rider] = [new OrbitCamera(mirror.scene.viewpoint), undefined];
    else return;
    event.preventDefault();
  }

  /** @param {KeyboardEvent} event */
  #keyUp({ code }) {
    this.#pad.release(code);
    if (code === "Space") this.#pull(0);
  }

  #letGo() {
    this.#pad.releaseAll();
    this.#putDown();
  }
}
