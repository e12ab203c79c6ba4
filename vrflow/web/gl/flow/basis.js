/** @import { Basis } from "../../codec/basis.js" */
/** @import { Gpu } from "../gpu.js" */
import { product } from "../../codec/basis.js";

/** @typedef {ReturnType<typeof uploadBasis>} BasisUniforms */

/**
 * What the passes `weigh` and `sum` take of a basis.
 * @param {Gpu} gpu @param {Basis} basis
 */
export function uploadBasis(gpu, { modes, fields, sides, mask, firstGroups, local, mix }) {
  const bricks = new Float32Array(4 * (firstGroups.length - 1));
  for (let brick = 0; 4 * brick < bricks.length; brick++) {
    bricks[4 * brick] = firstGroups[brick];
    bricks[4 * brick + 1] = firstGroups[brick + 1] - firstGroups[brick];
  }
  const groups = firstGroups[firstGroups.length - 1];
  const quads = Math.ceil(modes / 4);
  return {
    local: gpu.table("halves", local.length / 4, local),
    mix: gpu.table("halves", 4 * quads * groups, mix),
    bricks: gpu.table("singles", bricks.length / 4, bricks),
    mask: gpu.table("mask", mask.length, mask),
    values: fields * product(sides),
    sides,
    groups,
    quads,
  };
}
