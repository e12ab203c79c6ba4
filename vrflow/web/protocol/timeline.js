/** @import { Update } from "./messages.js" */
import { CATCH_UP, GAP, MAX_BEHIND, MAX_KNOTS_HELD } from "./constants.js";

/** @typedef {{ t: number, error: number, afterGap: boolean, coefficients: Float32Array }} Knot */

/** A stream's knots through time. A knot never changes, so the same object means the same texture. */
export class Timeline {
  /** @type {Knot[]} */
  #knots = [];
  #lastWall = Number.POSITIVE_INFINITY;
  behind = 0;

  /** @param {number} modes */
  constructor(modes) {
    this.modes = modes;
    // A ring, so that memory is the same after an hour as after a second.
    this.store = new Float32Array(MAX_KNOTS_HELD * modes);
    this.first = 0;
  }

  /**
   * @param {{ start: number, spacing: number, step: number }} update
   * @param {Int32Array} integers knot after knot
   * @param {Float32Array} errors empty, or one for each knot
   */
  add({ start, spacing, step }, integers, errors) {
    const { modes } = this;
    const knots = this.#knots;
    const count = integers.length / modes;
    while (knots.length && knots[knots.length - 1].t > start - spacing / 2) knots.pop();
    this.first =
      (this.first + knots.splice(0, knots.length + count - MAX_KNOTS_HELD).length) % MAX_KNOTS_HELD;
    const gap = !knots.length || start - knots[knots.length - 1].t > GAP * spacing;
    for (let k = 0; k < count; k++) {
      const slot = (this.first + knots.length) % MAX_KNOTS_HELD;
      const coefficients = this.store.subarray(slot * modes, (slot + 1) * modes);
      for (let m = 0; m < modes; m++) coefficients[m] = integers[k * modes + m] * step;
      knots.push({
        t: start + k * spacing,
        error: errors[k] ?? Number.NaN,
        afterGap: gap && !k,
        coefficients,
      });
    }
  }

  /**
   * The nearest time to `t` that has knots, and the four or fewer to interpolate there.
   * @param {number} t
   */
  at(t) {
    const knots = this.#knots;
    if (!knots.length) return null;
    let next = knots.length - 1;
    while (next > 0 && knots[next - 1].t >= t) next--;
    let first = next;
    let last = next;
    while (first > 0 && first > next - 3 && !knots[first].afterGap) first--;
    while (last + 1 < knots.length && last < next + 3 && !knots[last + 1].afterGap) last++;
    const from = Math.max(first, Math.min(next - 2, last - 3));
    return {
      t: Math.min(Math.max(t, knots[first].t), knots[last].t),
      knots: knots.slice(from, Math.min(from + 4, last + 1)),
      error: knots[next].error,
    };
  }

  /**
   * Like `at`, for a picture seen at this server wall time, as far behind as the link requires.
   * @param {Update<"clock">} clock @param {number} wall @param {boolean} stale
   */
  play(clock, wall, stale) {
    const running = !stale && !clock.paused;
    this.behind = running ? Math.max(0, this.behind - CATCH_UP * Math.max(0, wall - this.#lastWall)) : 0;
    this.#lastWall = wall;
    const t = sceneTime(clock, wall - this.behind);
    const found = this.at(t);
    if (found && running) {
      this.behind = Math.min(Math.max(this.behind + (t - found.t) / clock.rate, 0), MAX_BEHIND);
    }
    return found;
  }

  clear() {
    this.#knots = [];
    this.behind = 0;
  }
}

/**
 * The coefficients at `t`, on the polynomial through the knots.
 * @param {{ t: number, knots: Knot[] }} shown @param {Float32Array} into
 */
export function interpolate({ t, knots }, into) {
  into.fill(0);
  for (const knot of knots) {
    const { coefficients } = knot;
    let weight = 1;
    for (const other of knots) if (other !== knot) weight *= (t - other.t) / (knot.t - other.t);
    for (let m = 0; m < coefficients.length; m++) into[m] += weight * coefficients[m];
  }
  return into;
}

/** @param {Update<"clock">} clock @param {number} wall */
export const sceneTime = (clock, wall) => clock.scene + (clock.paused ? 0 : (wall - clock.wall) * clock.rate);
