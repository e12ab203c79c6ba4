// How plain meshes, particles and markers are drawn. The other layers are in flow/ and scenery/.
/** @import { Columns } from "../codec/arrays.js" */
/** @import { Layer } from "../protocol/messages.js" */
/** @import { Uniforms } from "./gpu.js" */
/** @import { Moment, Stage } from "./stage.js" */
import { clamp, length } from "../space.js";
import { arrow, ball, meshGeometry, turned } from "./geometry.js";
import { isOpaque, rgba } from "./gpu.js";
import { PARTICLE_COLUMNS } from "./shaders.js";
import { bindColumns, Solid } from "./solid.js";

/**
 * @typedef {object} Drawing
 * @property {(moment: Moment) => void} advance once a picture, before any drawing
 * @property {(eye: Uniforms) => void} [opaque]
 * @property {(eye: Uniforms) => void} [translucent]
 * @property {() => void} [close] frees what the GPU does not hold
 */

const LONGEST_GLIDE = 0.25; // wall seconds

/**
 * The part of a `Drawing` that draws a thing of this colour, among the opaque things or after them.
 * @param {string} color @param {(eye: Uniforms) => void} draw
 */
export const drawnIn = (color, draw) => (isOpaque(color) ? { opaque: draw } : { translucent: draw });

/** @param {Stage} stage @param {Layer<"mesh">} layer @returns {Drawing} */
export function mesh(stage, layer) {
  const solid = new Solid(stage.gpu, meshGeometry(layer));
  /** @type {Columns | undefined} */
  let held;
  /** @type {Uniforms} */
  let uniforms = {};
  return {
    advance() {
      const arrays = stage.mirror.arrays.get(layer.id);
      if (arrays === held) return;
      held = arrays;
      uniforms = {};
      const index = arrays?.columns.indexOf("value") ?? -1;
      if (!arrays || !layer.scale || index < 0) return;
      solid.setValues(arrays.integers.subarray(index * arrays.count, (index + 1) * arrays.count));
      uniforms = { ...stage.colors(layer.scale), valueStep: arrays.steps[index] };
    },
    ...drawnIn(layer.color, (eye) => solid.draw(eye, uniforms)),
  };
}

/** @param {Stage} stage @param {Layer<"particles">} layer @returns {Drawing} */
export function particles(stage, layer) {
  const { gpu } = stage;
  const { gl } = gpu;
  const array = gpu.vertices();
  const buffer = gpu.buffer();
  gpu.prepare("spheres");
  /** @type {Columns | undefined} */
  let held;
  /** @type {Uniforms} */
  let uniforms = {};
  return {
    advance({ wall }) {
      const arrays = stage.mirror.arrays.get(layer.id);
      if (arrays !== held && arrays?.integers.length) {
        gl.bindVertexArray(array);
        const steps = bindColumns(gl, buffer, arrays, PARTICLE_COLUMNS);
        uniforms = {
          placeSteps: steps.slice(0, 4),
          motionSteps: steps.slice(4),
          width: steps[3] ? 0 : layer.size,
          color: rgba(layer.color),
          ...stage.colors(steps[7] ? layer.scale : null),
        };
      }
      held = arrays;
      uniforms.elapsed = clamp(wall - (held?.wall ?? wall), 0, LONGEST_GLIDE);
    },
    ...drawnIn(layer.color, (eye) => {
      if (!held?.integers.length) return;
      gpu.use("spheres", eye, uniforms);
      gl.bindVertexArray(array);
      gl.drawArrays(gl.POINTS, 0, held.count);
    }),
  };
}

/** @param {Stage} stage @param {Layer<"markers">} layer @returns {Drawing} */
export function markers(stage, layer) {
  const solid = new Solid(stage.gpu);
  /** @type {object | undefined} */
  let held;
  return {
    advance() {
      const update = stage.mirror.data("marks", layer.id);
      const marks = update?.marks ?? [];
      for (const mark of marks) if (mark.label) stage.labels.add(mark.label, mark.position, mark.size);
      if (update === held) return;
      held = update;
      const parts = marks.flatMap(({ position, color, size, arrow: axis }) => [
        { position, color, profile: ball(size) },
        ...(axis && length(axis) ? [{ position, color, axis, profile: arrow(length(axis), size) }] : []),
      ]);
      solid.setGeometry(turned(parts));
    },
    opaque: (eye) => solid.draw(eye, { rim: 1 }),
  };
}
