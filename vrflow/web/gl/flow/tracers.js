/** @import { Layer } from "../../protocol/messages.js" */
/** @import { Drawing } from "../drawings.js" */
/** @import { Stage } from "../stage.js" */
/** @import { Flow } from "./field.js" */
import { clamp, length, ORIGIN, placed, placeIn } from "../../space.js";
import { rgba } from "../gpu.js";
import { RIBBON_QUADS, specialised } from "../shaders.js";

const STEPS_IN_A_LIFE = 100;
const MOST_STEPS = 8;
const MOST_RIBBONS = 1 << 15;

/** @param {Stage} stage @param {Layer<"tracers">} layer @returns {Drawing} */
export function tracers(stage, layer) {
  const { gpu, hand } = stage;
  const { life, trail, size } = layer;
  const count = trail > 0 ? Math.min(layer.count, MOST_RIBBONS) : layer.count;
  const field = stage.field(layer.stream);
  const box = placed(layer.plane, field.stream.spec);
  const smoke = Number(layer.tool !== "");
  const unborn = new Float32Array(4 * count).map((_, at) => (at >> 2) / count - 2);
  const states = [0, 1].map(() => gpu.table("singles", count, unborn));
  const ribbons = trail > 0 && {
    points: gpu.table("singles", (RIBBON_QUADS + 1) * count),
    draw: gpu.strips(count, RIBBON_QUADS),
  };
  const carry = specialised("carry", { smoke, gather: [layer.gather, layer.level] });
  gpu.prepare(carry, ...(ribbons ? ["trail", "ribbons"] : ["streaks"]));
  const constants = {
    ...box,
    ...stage.colors(layer.scale),
    ...{ count, life, trail, smoke, width: size, color: rgba(layer.color) },
    spread: [box.across, box.up, box.deep].map((edge) => (length(edge) ? (1.5 * size) / length(edge) : 0)),
  };
  /** @type {Flow | null} */
  let flow = null;
  /** @type {Vector | null} */
  let lastTip = null;
  let lastTime = Number.POSITIVE_INFINITY;
  let livesSinceSmoke = 1;
  return {
    advance() {
      const t = field.stream.shown?.t ?? lastTime;
      // After a jump in time they go on from where they are.
      const elapsed = clamp(t - lastTime || 0, 0, life / 4);
      const pose = hand.tool?.id === layer.tool ? hand.pose : null;
      const tip = pose && pose.trigger > 0.5 ? placeIn(pose.position, box) : null;
      const tips = { tip: [...(tip ?? ORIGIN), Number(tip !== null)], lastTip: lastTip ?? tip ?? ORIGIN };
      [lastTime, lastTip] = [t, tip];
      livesSinceSmoke = tip || !smoke ? 0 : livesSinceSmoke + elapsed / life;
      flow = count && life > 0 && livesSinceSmoke < 1 ? field.flow() : null;
      if (!flow) return;
      const steps = clamp(Math.ceil((elapsed * STEPS_IN_A_LIFE) / life), 1, MOST_STEPS);
      const shift = [Math.random(), Math.random(), Math.random()];
      states.reverse();
      gpu.fill(states[0], carry, flow, constants, tips, {
        states: states[1],
        shift,
        steps,
        dt: elapsed / steps,
      });
      if (ribbons) gpu.fill(ribbons.points, "trail", flow, constants, { states: states[0] });
    },
    translucent(eye) {
      if (!flow) return;
      if (ribbons) ribbons.draw("ribbons", eye, constants, { states: states[0], points: ribbons.points });
      else gpu.triangles(count, "streaks", eye, flow, constants, { states: states[0] });
    },
  };
}
