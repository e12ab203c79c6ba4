export const HALF_MAX = 65504;
export const HALF_ONE = 0x3c00;

/**
 * Ties go to even. It spoils `plane`, and writes nothing where the result is 0.
 * Not Float16Array, which the browsers of older headsets lack.
 * @param {Int32Array} plane @param {number} unit @param {Uint16Array} halves @param {number} stride
 */
export function roundToHalves(plane, unit, halves, stride) {
  const singles = new Float32Array(plane.buffer);
  for (let i = 0; i < plane.length; i++) singles[i] = Math.fround(plane[i]) * unit;
  for (let i = 0; i < plane.length; i++) {
    const sign = (plane[i] >> 16) & 0x8000;
    const size = plane[i] & 0x7fffffff;
    if (size >= 0x38800000) {
      halves[i * stride] = sign | Math.min((size - 0x37fff001 + ((size >> 13) & 1)) >> 13, 0x7bff);
    } else if (size > 0x33000000) {
      // Beside a half, a float32 has steps of 2^-24, as a subnormal half float has.
      halves[i * stride] = sign | ((Math.fround(Math.abs(singles[i]) + 0.5) - 0.5) * 2 ** 24);
    }
  }
}
