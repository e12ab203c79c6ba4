import { HALF_MAX, roundToHalves } from "./halves.js";
import { floatsOf, ProtocolError, unpackSparse, viewOf } from "./integers.js";
import { bands, inverse } from "./wavelet.js";

const MAGIC = 0x31545256; // "VRT1"
const HEADER_BYTES = 14;

/** @param {Bytes} blob */
export const mostValues = (blob) => Math.min(2 ** 28, 2 ** 23 + 1024 * blob.length);

/**
 * @typedef {object} Textures
 * @property {number} count
 * @property {number} fields
 * @property {number} ny
 * @property {number} nx
 * @property {Uint16Array<ArrayBuffer>} halves shaped (ceil(count / lanes), fields, ny, nx, lanes)
 * @property {Bytes} mask shaped (ny, nx), 255 in the fluid
 */

/**
 * @param {Bytes} blob
 * @param {number} lanes how many textures share a texel
 * @returns {Promise<Textures>}
 */
export async function decodeTextures(blob, lanes) {
  const view = viewOf(blob);
  if (blob.length < HEADER_BYTES || view.getUint32(0, true) !== MAGIC) {
    throw new ProtocolError("a texture does not start with VRT1 and a header");
  }
  const [count, fields, ny, nx, fixWeight] = [4, 6, 8, 10, 12].map((at) => view.getUint16(at, true));
  const planes = count * fields;
  const size = ny * nx;
  const limit = mostValues(blob);
  if (!fields || !size || Math.max(planes, 1) * size > limit) {
    throw new ProtocolError(
      `a texture of ${count} x ${fields} x ${ny} x ${nx} is empty or past ${limit} values`,
    );
  }
  const solid = await unpackSparse(blob, size, HEADER_BYTES + 4 * planes);
  const units = floatsOf(blob.subarray(HEADER_BYTES, HEADER_BYTES + 4 * planes));
  if (!units.every((unit) => unit > 0 && unit <= HALF_MAX)) {
    throw new ProtocolError(`a texture's unit is not above 0 and at most ${HALF_MAX}`);
  }
  const coefficients = await unpackSparse(blob, planes * size, solid.end);
  const fixes = await unpackSparse(blob, planes * size, coefficients.end);
  if (fixes.end !== blob.length) throw new ProtocolError("a texture has bytes after its end");

  const groups = Math.ceil(count / lanes);
  const halves = new Uint16Array(fields * groups * size * lanes);
  const order = bands(ny, nx);
  const plane = new Int32Array(size);
  for (let index = 0, coefficient = 0, fix = 0; index < planes; index++) {
    const start = index * size;
    coefficient = scatter(plane, coefficients, coefficient, start, order);
    inverse(plane, ny, nx);
    for (; fix < fixes.places.length && fixes.places[fix] < start + size; fix++) {
      const cell = fixes.places[fix] - start;
      plane[cell] = fixes.values[fix] ? plane[cell] + Math.imul(fixes.values[fix], fixWeight) : 0;
    }
    for (const cell of solid.places) plane[cell] = 0;
    const texture = Math.floor(index / fields);
    const group = Math.floor(texture / lanes) * fields + (index % fields);
    roundToHalves(plane, units[index], halves.subarray(group * size * lanes + (texture % lanes)), lanes);
  }
  return { count, fields, ny, nx, halves, mask: maskOf(size, solid.places) };
}

/** @param {number} cells @param {Uint32Array} solid */
export function maskOf(cells, solid) {
  const mask = new Uint8Array(cells).fill(255);
  for (const cell of solid) mask[cell] = 0;
  return mask;
}

/**
 * Fills the plane whose places begin at `start`, from entry `next` on. Returns the first entry beyond it.
 * @param {Int32Array} plane @param {{ places: Uint32Array, values: Int32Array }} list
 * @param {number} next @param {number} start @param {ReturnType<typeof bands>} order
 */
function scatter(plane, { places, values }, next, start, { cells, weights }) {
  plane.fill(0);
  for (; next < places.length && places[next] < start + plane.length; next++) {
    const place = places[next] - start;
    plane[cells[place]] = Math.imul(values[next], weights[place]);
  }
  return next;
}
