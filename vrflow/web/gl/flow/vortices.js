/** @import { Layer } from "../../protocol/messages.js" */
/** @import { Drawing } from "../drawings.js" */
/** @import { Texture } from "../gpu.js" */
/** @import { Stage } from "../stage.js" */
/** @import { Flow } from "./field.js" */
import { placed, unit } from "../../space.js";
import { drawnIn } from "../drawings.js";
import { rgba } from "../gpu.js";

const RUN = 16; // cells in a texel of the pass `count`, and texels that a step of `scan` adds up

/** @param {Stage} stage @param {Layer<"vortices">} layer @returns {Drawing} */
export function vortices(stage, layer) {
  const { gpu } = stage;
  const field = stage.field(layer.stream);
  const { spec } = field.stream;
  const runs = [0, 1].map(() => gpu.table("singles", Math.ceil((spec.nx * spec.ny * spec.nz) / RUN)));
  const facets = gpu.table("singles", layer.facets);
  const drawQuads = gpu.strips(layer.facets, 1);
  const color = rgba(layer.color);
  const constants = {
    ...placed(layer.plane, spec),
    ...stage.colors(layer.scale),
    ...{ color, level: layer.level, axis: unit(layer.axis), count: layer.facets },
  };
  gpu.prepare("swirl", "soften", "count", "scan", "find", "vortices");
  /** @type {Flow | null} */
  let flow = null;
  /** @type {Texture} */
  let rough;
  /** @type {Texture} */
  let swirl;
  return {
    advance() {
      const last = flow;
      flow = field.flow();
      if (!flow || flow === last) return;
      rough = gpu.sized(rough, "halves", flow.field.width, flow.field.height);
      swirl = gpu.sized(swirl, "halves", flow.field.width, flow.field.height);
      gpu.fill(rough, "swirl", flow, constants);
      gpu.fill(swirl, "soften", flow, { swirl: rough });
      gpu.fill(runs[0], "count", flow, { swirl });
      for (let stride = 1; stride < runs[0].width * runs[0].height; stride *= RUN) {
        runs.reverse();
        gpu.fill(runs[0], "scan", { runs: runs[1], stride });
      }
      gpu.fill(facets, "find", flow, constants, { runs: runs[0] });
    },
    ...drawnIn(layer.color, (eye) => {
      if (flow) drawQuads("vortices", eye, flow, constants, { swirl, facets });
    }),
  };
}
