// A basis of docs/encodings.md. A brick's rows come in groups of four, as the channels of a GPU's texel do.
import { MAX_MODES } from "../protocol/constants.js";
import { HALF_ONE, roundToHalves } from "./halves.js";
import { ProtocolError, signed, unpack, unpackSparse, viewOf } from "./integers.js";
import { decodeTextures, maskOf, mostValues } from "./texture.js";

const MAGIC = 0x31425256; // "VRB1"
const HEADER_BYTES = 24;
const MAX_LEVEL = 24;

/**
 * @typedef {object} Basis
 * @property {number} modes
 * @property {number} fields
 * @property {number[]} cells of the grid, along x, y and z
 * @property {number[]} sides of a brick, along the same
 * @property {Bytes} mask 255 in the fluid
 * @property {Uint32Array<ArrayBuffer>} firstGroups of each brick, and then the number of groups
 * @property {Uint16Array<ArrayBuffer>} local half floats, shaped (groups, fields, a brick's cells, 4)
 * @property {Uint16Array<ArrayBuffer>} mix half floats, shaped (modes, groups, 4)
 */

/** @param {number[]} sizes */
export const product = (sizes) => sizes.reduce((a, b) => a * b, 1);

/** @param {Bytes} blob @returns {Promise<Basis>} */
export const decodeBasis = (blob) =>
  blob.length >= 4 && viewOf(blob).getUint32(0, true) === MAGIC ? fromBricks(blob) : fromTextures(blob);

/** @param {Bytes} blob */
async function fromTextures(blob) {
  const { count: modes, fields, ny, nx, halves: local, mask } = await decodeTextures(blob, 4);
  if (modes > MAX_MODES)
    throw new ProtocolError(`a basis has ${modes} modes, past the limit of ${MAX_MODES}`);
  const groups = Math.ceil(modes / 4);
  const mix = new Uint16Array(4 * groups * modes);
  for (let mode = 0; mode < modes; mode++) mix[4 * groups * mode + mode] = HALF_ONE;
  const cells = [nx, ny, 1];
  return { modes, fields, cells, sides: cells, mask, firstGroups: Uint32Array.of(0, groups), local, mix };
}

/** @param {Bytes} blob */
async function fromBricks(blob) {
  const { modes, fields, cells, sides, smooth } = readHeader(blob);
  const bricks = product(cells.map((count, axis) => Math.ceil(count / sides[axis])));
  const values = fields * product(sides);
  checkSize(blob, bricks * values);
  const solid = await unpackSparse(blob, product(cells), HEADER_BYTES);
  const lists = split(blob, solid.end);

  const counts = await unpack(lists[0], bricks + modes);
  const [ranks, modeLevels] = [counts.subarray(0, bricks), counts.subarray(bricks)];
  const rows = ranks.reduce((sum, rank) => sum + rank, 0);
  checkSize(blob, rows * (values + modes));
  const levels = await unpack(lists[1], rows);
  if (smooth > rows || [levels, modeLevels].some((list) => list.some((level) => level > MAX_LEVEL)))
    throw new ProtocolError(`a basis has a level past ${MAX_LEVEL}, or more smooth rows than its ${rows}`);

  const firstGroups = new Uint32Array(bricks + 1);
  const slots = new Uint32Array(rows); // each row's place, once the spare rows are counted
  for (let brick = 0, row = 0; brick < bricks; brick++) {
    for (let own = 0; own < ranks[brick]; own++) slots[row++] = 4 * firstGroups[brick] + own;
    firstGroups[brick + 1] = firstGroups[brick] + Math.ceil(ranks[brick] / 4);
  }
  const stored = Uint32Array.from(slots.keys()).sort((a, b) => levels[b] - levels[a] || a - b);
  const [localList, mixList] = await Promise.all([
    unpack(lists[2], rows * values),
    unpack(lists[3], rows * modes),
  ]);

  const local = new Uint16Array(4 * firstGroups[bricks] * values);
  const integers = new Int32Array(values);
  for (const [index, row] of stored.entries()) {
    for (let i = 0; i < values; i++) integers[i] = signed(localList[index * values + i]);
    if (index < smooth) sumUp(integers, sides);
    const start = (slots[row] & ~3) * values + (slots[row] & 3);
    roundToHalves(integers, 2 ** -levels[row], local.subarray(start), 4);
  }
  const mix = mixOf(
    mixList,
    modeLevels,
    stored.map((row) => slots[row]),
    4 * firstGroups[bricks],
  );
  return { modes, fields, cells, sides, mask: maskOf(product(cells), solid.places), firstGroups, local, mix };
}

/** @param {Bytes} blob */
function readHeader(blob) {
  if (blob.length < HEADER_BYTES) throw new ProtocolError("a basis is cut short");
  const view = viewOf(blob);
  const [[modes, fields], cells, sides] = [
    [4, 6],
    [12, 10, 8],
    [18, 16, 14],
  ].map((offsets) => offsets.map((at) => view.getUint16(at, true)));
  if (!modes || !fields || sides.some((side, axis) => !side || side > cells[axis])) {
    const [grid, brick] = [cells, sides].map((sizes) => sizes.join(" x "));
    throw new ProtocolError(
      `a basis has ${modes} modes of ${fields} fields on ${grid} in bricks of ${brick}`,
    );
  }
  return { modes, fields, cells, sides, smooth: view.getUint32(20, true) };
}

/** @param {Bytes} blob @param {number} values that must be made room for */
function checkSize(blob, values) {
  const limit = mostValues(blob);
  if (values > limit)
    throw new ProtocolError(
      `a basis of ${blob.length} bytes has ${values} values, past the limit of ${limit}`,
    );
}

/**
 * The four lists that follow `offset`, each behind its length.
 * @param {Bytes} blob @param {number} offset
 */
function split(blob, offset) {
  const lists = [];
  while (lists.length < 4) {
    const start = offset + 4;
    offset = start > blob.length ? start : start + viewOf(blob).getUint32(offset, true);
    if (offset > blob.length) throw new ProtocolError("a basis is cut short");
    lists.push(blob.subarray(start, offset));
  }
  if (offset < blob.length)
    throw new ProtocolError(`a basis has ${blob.length - offset} bytes after its end`);
  return lists;
}

/**
 * Running sums along x, then y, then z.
 * @param {Int32Array} integers @param {number[]} sides
 */
function sumUp(integers, sides) {
  let stride = 1;
  for (const side of sides) {
    const span = stride * side;
    for (let first = 0; side > 1 && first < integers.length; first += span)
      for (let i = first + stride; i < first + span; i++) integers[i] += integers[i - stride];
    stride = span;
  }
}

/**
 * @param {Uint32Array} list mode after mode @param {Uint32Array} levels of the modes
 * @param {Uint32Array} slots of the rows in the list's order @param {number} length of a mode's line
 */
function mixOf(list, levels, slots, length) {
  const mix = new Uint16Array(levels.length * length);
  const integers = new Int32Array(length); // rounding leaves the spare ones at 0
  for (const [mode, level] of levels.entries()) {
    for (let row = 0; row < slots.length; row++)
      integers[slots[row]] = signed(list[mode * slots.length + row]);
    roundToHalves(integers, 2 ** -level, mix.subarray(mode * length), 1);
  }
  return mix;
}
