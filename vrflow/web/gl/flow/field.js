/** @import { StreamState } from "../../protocol/mirror.js" */
/** @import { Gpu, Texture } from "../gpu.js" */
/** @import { BasisUniforms } from "./basis.js" */
import { same } from "../../changes.js";
import { interpolate } from "../../protocol/timeline.js";

/**
 * @typedef {object} Flow Up to three fields at the time shown, as the passes take them.
 * @property {Texture} field
 * @property {number[]} offset
 * @property {number[]} scale
 * @property {number[]} shape
 * @property {number[]} tiles
 * @property {number[]} size
 */

const THREE = [0, 1, 2];

/** A stream's textures: the weights of its basis's rows, and its fields at the time shown. */
export class Field {
  /** @type {StreamState["shown"]} */
  shown = null;
  /** @type {StreamState["texture"]} */
  #texture = null;
  /** @type {(BasisUniforms & { coefficients: Texture, weights: Texture }) | undefined} */
  #basis;
  /** @type {unknown[]} */
  #weighed = [];
  /** @type {Map<string, { flow: Flow, of: unknown[] }>} */
  #flows = new Map();
  /** @type {Texture | undefined} */
  #sums;
  /** @type {{ of: object, planes: Texture, mask: Texture } | undefined} */
  #residual;
  #coefficients;
  #grid;
  #gpu;

  /** @param {Gpu} gpu @param {StreamState} stream */
  constructor(gpu, stream) {
    const { nx, ny, nz, extent, modes, has_w: hasW } = stream.spec;
    const across = Math.min(Math.ceil(Math.sqrt((nz * ny) / nx)), nz);
    const tiles = [across, Math.ceil(nz / across)];
    if (Math.max(tiles[0] * nx, tiles[1] * ny) > gpu.largestTexture) {
      const cells = [nx, ny, nz].slice(0, nz > 1 ? 3 : 2).join(" x ");
      throw new Error(
        `a grid of ${cells} cells is too large for this device's textures of ${gpu.largestTexture}`,
      );
    }
    this.#gpu = gpu;
    this.stream = stream;
    this.velocity = hasW ? ["u", "v", "w"] : ["u", "v"];
    this.#coefficients = new Float32Array(4 * Math.ceil(modes / 4));
    this.#grid = {
      shape: [nx, ny, nz],
      tiles,
      size: THREE.map((axis) => extent[2 * axis + 1] - extent[2 * axis] || 1),
    };
    gpu.prepare(...(modes ? ["weigh", "sum", "residual"] : ["residual"]));
  }

  get ready() {
    return !this.stream.spec.basis || this.#basis !== undefined;
  }

  /** @param {BasisUniforms} basis */
  setBasis(basis) {
    const gpu = this.#gpu;
    this.#basis = {
      ...basis,
      coefficients: gpu.texture("singles", basis.quads, 1),
      weights: gpu.table("singles", basis.groups),
    };
  }

  /** Takes the stream's present time as the one to show. */
  follow() {
    this.shown = this.stream.shown;
    this.#texture = this.stream.texture;
  }

  /**
   * The same object for as long as the picture is the same, or null while there is nothing to show.
   * @param {string[]} names @returns {Flow | null}
   */
  flow(names = this.velocity) {
    const [{ spec }, shown, texture] = [this.stream, this.shown, this.#texture];
    if (!shown || !this.ready) return null;
    const of = [shown.t, texture, ...shown.knots];
    const last = this.#flows.get(names.join());
    if (last && same(last.of, of)) return last.flow;

    const gpu = this.#gpu;
    const { tiles, size, shape: own } = this.#grid;
    const shape = texture && spec.nz === 1 ? [texture.nx, texture.ny, 1] : own;
    const field = gpu.sized(last?.flow.field, "halves", tiles[0] * shape[0], tiles[1] * shape[1], {
      linear: true,
    });
    const fields = THREE.map((at) => spec.fields.findIndex(({ name }) => name === names[at]));
    if (this.#basis) {
      if (!same(this.#weighed, of)) this.#weigh(this.#basis, shown);
      this.#weighed = of;
      if (texture) this.#sums ??= gpu.texture("singles", tiles[0] * own[0], tiles[1] * own[1]);
      gpu.fill((texture && this.#sums) || field, "sum", this.#basis, this.#grid, {
        fields,
        last: Number(!texture),
      });
    }
    if (texture) {
      const { planes, mask } = this.#upload(texture);
      const sums = { sums: this.#sums ?? gpu.blank, sumsShape: own };
      gpu.fill(field, "residual", sums, {
        planes,
        mask,
        shape,
        tiles,
        fields,
      });
    }
    const offset = fields.map((index) => spec.fields[index]?.offset ?? 0);
    const scale = fields.map((index) => spec.fields[index]?.scale ?? 0);
    const flow = { field, offset, scale, shape, tiles, size };
    this.#flows.set(names.join(), { flow, of });
    return flow;
  }

  /** @param {BasisUniforms & { coefficients: Texture, weights: Texture }} basis @param {NonNullable<StreamState["shown"]>} shown */
  #weigh(basis, shown) {
    this.#gpu.write(basis.coefficients, interpolate(shown, this.#coefficients));
    this.#gpu.fill(basis.weights, "weigh", basis);
  }

  /** @param {NonNullable<StreamState["texture"]>} texture */
  #upload(texture) {
    const gpu = this.#gpu;
    if (this.#residual?.of !== texture) {
      const planes = gpu.table("half", texture.halves.length, texture.halves, this.#residual?.planes);
      const mask = gpu.table("mask", texture.mask.length, texture.mask, this.#residual?.mask);
      this.#residual = { of: texture, planes, mask };
    }
    return this.#residual;
  }
}
