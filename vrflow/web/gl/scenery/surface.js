/** @import { Columns } from "../../codec/arrays.js" */
/** @import { Finish, Layer } from "../../protocol/messages.js" */
/** @import { Drawing } from "../drawings.js" */
/** @import { Uniforms } from "../gpu.js" */
/** @import { Stage } from "../stage.js" */
import { floatsOf, indicesOf } from "../../codec/integers.js";
import { drawnIn } from "../drawings.js";
import { rgba } from "../gpu.js";
import { SURFACE_COLUMNS } from "../shaders.js";
import { bindColumns, normals } from "../solid.js";

const UNMOUNTED = [{ name: "", position: [0, 0, 0], yaw: 0, pitch: 0, stretch: 1 }];
const FIRST_COLUMN = 3; // after the point, the normal and the seams

/**
 * A mesh with a finish, on each of its mounts.
 * @param {Stage} stage @param {Layer<"mesh">} layer @param {Finish} finish @returns {Drawing}
 */
export function surface(stage, layer, { metal, gloss, grain, glow, wet, gel }) {
  const { gpu } = stage;
  const { gl } = gpu;
  const points = floatsOf(layer.vertices);
  const triangles = indicesOf(layer.triangles);
  const count = points.length / 3;
  const seams = layer.seams.length ? floatsOf(layer.seams) : new Float32Array(2 * count);
  const array = gpu.vertices();
  gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gpu.buffer());
  gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, triangles, gl.STATIC_DRAW);
  for (const [location, data] of [points, normals(points, triangles), seams].entries()) {
    gl.bindBuffer(gl.ARRAY_BUFFER, gpu.buffer());
    gl.bufferData(gl.ARRAY_BUFFER, data, gl.STATIC_DRAW);
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, data === seams ? 2 : 3, gl.FLOAT, false, 0, 0);
  }
  const buffer = gpu.buffer();
  const color = rgba(layer.color);
  const look = {
    color,
    finish: [metal, gloss, grain, glow],
    wet: rgba(wet).slice(0, 3),
    gel: rgba(gel).slice(0, 3),
  };
  const blank = { columns: [], steps: [], count, integers: new Int32Array(count) };
  /** @type {Columns | undefined | null} */
  let held = null;
  /** @type {Uniforms} */
  let uniforms = {};
  let program = "surface";
  gpu.prepare(program);

  /** @param {Uniforms} eye */
  function draw(eye) {
    stage.sky.shineOn(program, eye);
    gpu.use(program, uniforms);
    gl.bindVertexArray(array);
    for (const { name, position, yaw, pitch, stretch } of layer.mount ? stage.motion.mounts : UNMOUNTED) {
      if (name !== layer.mount) continue;
      gpu.use(program, { mount: [position[0], position[1], position[2], stretch], turn: [yaw, pitch] });
      gl.drawElements(gl.TRIANGLES, triangles.length, gl.UNSIGNED_INT, 0);
    }
  }

  return {
    advance() {
      const arrays = stage.mirror.arrays.get(layer.id);
      if (arrays === held) return;
      held = arrays;
      gl.bindVertexArray(array);
      const steps = bindColumns(
        gl,
        buffer,
        arrays?.columns.length ? arrays : blank,
        SURFACE_COLUMNS,
        FIRST_COLUMN,
      );
      program = steps.slice(0, 6).some(Boolean) ? "coated" : "surface";
      const colors = stage.colors(steps[6] ? layer.scale : null);
      uniforms = { ...look, ...colors, iceSteps: steps.slice(0, 4), otherSteps: steps.slice(4) };
    },
    ...drawnIn(layer.color, draw),
  };
}
