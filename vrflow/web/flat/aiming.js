/** @import { Control } from "../protocol/messages.js" */
/** @import { Show } from "../show.js" */
/** @import { Matrix, Ray } from "../space.js" */
import { add, clamp, length, subtract, transform, unit } from "../space.js";
import { MeshTarget } from "./picking.js";

const HAND = [0.25, -0.4, 0]; // from a rider's eye
const ARM = 1.2; // metres
const FARTHEST_MISS = 1.5; // times the last hit's distance

/** Where a cursor puts the tool, as docs/layers.md and docs/scenery.md say. */
export class Aiming {
  /** @type {Map<string, MeshTarget>} */
  #targets = new Map();
  /** @type {Map<string, number>} By tool, once the wheel has changed them. */
  #standoffs = new Map();
  #lastHit;
  #lastDistance;
  #show;

  /** @param {Show} show */
  constructor(show) {
    const { eye, target } = show.mirror.scene.viewpoint;
    this.#show = show;
    this.#lastHit = target;
    this.#lastDistance = length(subtract(target, eye));
  }

  /** @param {Control<"pointer">} tool */
  standoff(tool) {
    return this.#standoffs.get(tool.id) ?? tool.standoff;
  }

  /**
   * False for a tool that keeps its distance.
   * @param {Control<"pointer"> | undefined} tool @param {number} factor
   */
  standOff(tool, factor) {
    if (!tool?.standoffs) return false;
    const [low, high] = tool.standoffs;
    this.#standoffs.set(tool.id, clamp(this.standoff(tool) * factor, low, high));
    return true;
  }

  /**
   * The tool's tip and direction, and whether it is over one of its surfaces.
   * @param {Control<"pointer">} tool @param {Ray} ray @param {Matrix | null} rider the camera, if it is their eyes
   */
  place(tool, ray, rider) {
    const { origin, direction } = ray;
    let distance = this.#nearest(tool, ray);
    const hit = Number.isFinite(distance);
    if (hit) {
      this.#lastHit = add(origin, direction, distance);
      this.#lastDistance = distance;
    } else if (tool.standoffs) {
      const toLevel = (this.#lastHit[1] - origin[1]) / direction[1];
      const farthest = FARTHEST_MISS * length(subtract(this.#lastHit, origin));
      distance = toLevel > 0 ? Math.min(toLevel, farthest) : farthest;
    } else {
      distance = this.#lastDistance;
    }
    if (!rider) return { position: add(origin, direction, distance - this.standoff(tool)), direction, hit };
    const hand = transform(rider, HAND);
    const span = subtract(add(origin, direction, distance), hand);
    const free = length(span) - this.standoff(tool);
    const reach = tool.standoffs ? clamp(free, tool.length, ARM) : free;
    return { position: add(hand, unit(span), reach), direction: unit(span), hit };
  }

  /** @param {Control<"pointer">} tool @param {Ray} ray */
  #nearest(tool, ray) {
    const { mirror, stage } = this.#show;
    let nearest = Number.POSITIVE_INFINITY;
    for (const id of tool.surfaces) {
      if (mirror.hidden.includes(id)) continue;
      const layer = mirror.layers.get(id);
      if (layer?.kind === "mesh" && !layer.mount && !this.#targets.has(id))
        this.#targets.set(id, new MeshTarget(layer));
      const distance = stage?.slice(id)?.hit(ray) ?? this.#targets.get(id)?.hit(ray, nearest);
      nearest = Math.min(nearest, distance ?? nearest);
    }
    return nearest;
  }
}
