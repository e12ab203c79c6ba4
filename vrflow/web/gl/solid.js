/** @import { Columns } from "../codec/arrays.js" */
/** @import { Geometry } from "./geometry.js" */
/** @import { Gpu, Uniforms } from "./gpu.js" */
import { IDENTITY } from "../space.js";

/** Lit triangles. */
export class Solid {
  #gpu;
  #count = 0;

  /** @param {Gpu} gpu @param {Geometry} [geometry] */
  constructor(gpu, geometry) {
    const { gl } = gpu;
    this.#gpu = gpu;
    gpu.prepare("mesh");
    this.array = gpu.vertices();
    this.buffers = [3, 3, 4, 1].map((width, location) => {
      const buffer = gpu.buffer();
      gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
      gl.enableVertexAttribArray(location);
      if (width === 1) gl.vertexAttribIPointer(location, 1, gl.INT, 0, 0);
      else gl.vertexAttribPointer(location, width, gl.FLOAT, false, 0, 0);
      return buffer;
    });
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gpu.buffer());
    if (geometry) this.setGeometry(geometry);
  }

  /** @param {Geometry} geometry */
  setGeometry({ points, triangles, colors }) {
    const { gl } = this.#gpu;
    gl.bindVertexArray(this.array);
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, triangles, gl.STATIC_DRAW);
    [points, normals(points, triangles), colors, new Int32Array(points.length / 3)].forEach((data, index) => {
      gl.bindBuffer(gl.ARRAY_BUFFER, this.buffers[index]);
      gl.bufferData(gl.ARRAY_BUFFER, data, gl.STATIC_DRAW);
    });
    this.#count = triangles.length;
  }

  /** @param {Int32Array} integers one for each vertex */
  setValues(integers) {
    const { gl } = this.#gpu;
    gl.bindBuffer(gl.ARRAY_BUFFER, this.buffers[3]);
    gl.bufferData(gl.ARRAY_BUFFER, integers, gl.DYNAMIC_DRAW);
  }

  /** @param {Uniforms} eye @param {Uniforms} [uniforms] */
  draw(eye, uniforms) {
    const { gl, blank } = this.#gpu;
    if (!this.#count) return;
    this.#gpu.use("mesh", eye, { model: IDENTITY, stops: 0, rim: 0, colormap: blank, ...uniforms });
    gl.bindVertexArray(this.array);
    gl.drawElements(gl.TRIANGLES, this.#count, gl.UNSIGNED_INT, 0);
  }
}

/**
 * Gives the bound vertex array an attribute for each name, from `location` on, and returns their steps.
 * An absent column reads the first, with a step of 0.
 * @param {WebGL2RenderingContext} gl @param {WebGLBuffer} buffer
 * @param {Pick<Columns, "columns" | "steps" | "count" | "integers">} arrays @param {string[]} names
 */
export function bindColumns(gl, buffer, { columns, steps, count, integers }, names, location = 0) {
  gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
  gl.bufferData(gl.ARRAY_BUFFER, integers, gl.DYNAMIC_DRAW);
  return names.map((name, at) => {
    const index = columns.indexOf(name);
    gl.enableVertexAttribArray(location + at);
    gl.vertexAttribIPointer(location + at, 1, gl.INT, 0, 4 * Math.max(index, 0) * count);
    return steps[index] ?? 0;
  });
}

/**
 * Weighted by area.
 * @param {Float32Array} points @param {Uint32Array} triangles
 */
export function normals(points, triangles) {
  const sums = new Float32Array(points.length);
  // With no vectors: an aircraft's triangles would make so many that its first picture came late.
  for (let at = 0; at < triangles.length; at += 3) {
    const a = 3 * triangles[at];
    const b = 3 * triangles[at + 1];
    const c = 3 * triangles[at + 2];
    for (let x = 0; x < 3; x++) {
      const y = (x + 1) % 3;
      const z = (x + 2) % 3;
      const part =
        (points[b + y] - points[a + y]) * (points[c + z] - points[a + z]) -
        (points[b + z] - points[a + z]) * (points[c + y] - points[a + y]);
      sums[a + x] += part;
      sums[b + x] += part;
      sums[c + x] += part;
    }
  }
  for (let at = 0; at < sums.length; at += 3) {
    const size = Math.sqrt(sums[at] ** 2 + sums[at + 1] ** 2 + sums[at + 2] ** 2) || 1;
    for (let i = at; i < at + 3; i++) sums[i] /= size;
  }
  return sums;
}
