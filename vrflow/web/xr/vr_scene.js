/** @import { Conditions, Notice } from "../condition.js" */
/** @import { Uniforms } from "../gl/gpu.js" */
/** @import { Stage } from "../gl/stage.js" */
/** @import { Show } from "../show.js" */
/** @import { Matrix } from "../space.js" */
/** @import { Keys } from "./menu.js" */
import { rod, turned } from "../gl/geometry.js";
import {
  add,
  column,
  enlarged,
  facing,
  multiply,
  ORIGIN,
  scaled,
  transform,
  transformDirection,
  unit,
} from "../space.js";
import { ACCENT } from "../ui/paint.js";
import { EYES } from "./board.js";
import { Menu } from "./menu.js";
import { MenuKey } from "./menu_key.js";
import { NoticePanel, ScenePanel } from "./panels.js";
import { Rig } from "./rig.js";
import { Travel } from "./travel.js";

// WebXR's standard gamepad.
const [GRIP, LOWER_BUTTON, UPPER_BUTTON] = [1, 4, 5];
const [STICK_X, STICK_Y] = [2, 3];

const DEAD_ZONE = 0.2;
const PULSE = 80; // milliseconds of rumble, which is renewed at half that
const SNAP = Math.PI / 6;
const LABEL_ANGLE = 0.036;
const FLOOR = 8; // m
const BEAM = [{ color: ACCENT, profile: rod(0, 1, 0.0015) }];
const BARE_HAND = { shape: "wand", color: ACCENT, length: 0.04 };

/**
 * @typedef {{ source: XRInputSource, pose: Matrix, selecting: boolean }} Controller Its pose is on the rig.
 */
/** @typedef {{ down: boolean[], onMenu: boolean, origin: Vector, direction: Vector, beam: number }} InputState */

/**
 * A bare hand's gamepad, if it has one, holds the system's gestures, and a pinch that is never quite 0.
 * @param {XRInputSource} source
 */
const buttonsOf = ({ hand, gamepad }) => (hand ? null : gamepad);

/** One scene around a user in a headset: where they stand, their panels and what their hands do. */
export class VrScene {
  /** @type {Map<XRInputSource, InputState>} */
  #inputs = new Map();
  /** @type {XRInputSource | undefined} The one that holds the tool. */
  #active;
  #head = EYES;
  #gaze = [0, 0, -1];
  /** @type {Vector | undefined} Where the eyes were at first, so that the menu suits a seated user too. */
  #eyes;
  /** To the right, up and ahead, from this picture's sticks. */
  #wish = ORIGIN;
  /** Whether the grips that are down have held the world, and so are not to change the tool. */
  #grasped = false;
  #pulsed = 0;
  #travel;
  #show;
  #boards;

  /** @param {Show} show @param {Stage} stage @param {() => void} leave */
  constructor(show, stage, leave) {
    const { viewpoint } = show.mirror.scene;
    const { gpu } = stage;
    this.#show = show;
    this.stage = stage;
    this.rig = new Rig(viewpoint);
    this.#travel = new Travel(show, this.rig);
    const home = () => {
      this.rig.goHome();
      this.#eyes = undefined;
    };
    const moves = { Home: home, ...this.#travel.keys(), "Leave VR": leave };
    /** @returns {Keys} */
    const shortcuts = () => {
      if (this.rig.size < 1) return { "Back to the table": home };
      return viewpoint.zoom > 1 ? { "Step inside": () => this.rig.stepInside(this.#head) } : {};
    };
    this.menu = new Menu(gpu, show, moves, shortcuts);
    const upwards = [...show.panels].sort((a, b) => a.panel.position[1] - b.panel.position[1]);
    this.panels = upwards.map((part) => new ScenePanel(gpu, show, part));
    this.notices = new NoticePanel(gpu);
    this.menuKey = new MenuKey(gpu);
    this.#boards = [...this.panels, this.menu, this.menuKey, this.notices];
  }

  /** In the world. */
  get head() {
    return transform(this.rig.pose, this.#head);
  }

  /**
   * Call before the show advances.
   * @param {Matrix} head on the rig @param {Controller[]} controllers @param {number} elapsed
   */
  steer(head, controllers, elapsed) {
    const { hand, motion } = this.#show;
    this.rig.ride(motion.ridden);
    this.#head = column(head, 3);
    this.#gaze = scaled(column(head, 2), -1);
    this.#eyes ??= this.#head;
    const sources = controllers.map(({ source }) => source);
    for (const [source, input] of this.#inputs) {
      if (sources.includes(source)) continue;
      if (input.onMenu) this.menu.release();
      this.#inputs.delete(source);
    }
    if (!sources.some((source) => source === this.#active)) {
      hand.putDown();
      this.#active = sources.find(({ handedness }) => handedness === "right") ?? sources[0];
    }
    const gripping = controllers.filter(({ source }) => buttonsOf(source)?.buttons[GRIP]?.pressed);
    if (this.rig.grasp(gripping.map(({ pose }) => column(pose, 3)))) this.#grasped = true;
    this.#wish = ORIGIN;
    const hits = controllers.map((controller) => this.#read(controller));
    if (!gripping.length) this.#grasped = false;
    if (hand.pose && hand.pose.trigger > 0.5) for (const cut of this.stage.cutsInHand) cut.holdAt(hand.pose);
    this.#travel.advance(this.#wish, this.#gaze, elapsed);
    const pressing = sources.findIndex((source) => this.#inputs.get(source)?.onMenu);
    this.menu.point(pressing < 0 ? (hits.find(Boolean) ?? null) : hits[pressing]);
  }

  /** @param {Controller} controller */
  #read({ source, pose, selecting }) {
    const { hand } = this.#show;
    const gamepad = buttonsOf(source);
    const [x, y] = [STICK_X, STICK_Y]
      .map((axis) => gamepad?.axes[axis] ?? 0)
      .map((v) => (Math.abs(v) > DEAD_ZONE ? v : 0));
    const pull = gamepad?.buttons[0]?.value || Number(selecting);
    const [grip, lower, upper] = [GRIP, LOWER_BUTTON, UPPER_BUTTON].map((index) =>
      Boolean(gamepad?.buttons[index]?.pressed),
    );
    const last = this.#inputs.get(source);
    // A pull ends lower than it starts, so that a wavering finger presses a key once.
    const down = [
      pull > (last?.down[0] ? 0.2 : 0.5),
      lower,
      upper,
      Math.abs(x) > (last?.down[3] ? 0.3 : 0.6),
      grip,
    ];
    const [pulled, swapped, called, flicked] = down.map((is, index) => is && !last?.down[index]);

    if (swapped || (last?.down[4] && !grip && !this.#grasped)) hand.takeNext();
    if (called) this.menu.bringOrPutAway(this.#head, this.#gaze);
    if (source.handedness === "left") this.#wish = add(this.#wish, [x, 0, -y]);
    else if (flicked) this.rig.turn(-Math.sign(x) * SNAP, this.#head);
    else if (Math.abs(y) > 0.6) this.#wish = [this.#wish[0], -y, this.#wish[2]];

    const world = multiply(this.rig.pose, pose);
    const ray = { origin: column(world, 3), direction: unit(scaled(column(world, 2), -1)) };
    const usingTool = down[0] && !pulled && !last?.onMenu;
    const onKey = usingTool ? null : this.menuKey.hit(ray);
    const hit = onKey ?? (usingTool ? null : this.menu.hit(ray));
    const onMenu = pulled ? hit !== null : down[0] && Boolean(last?.onMenu);
    if (pulled && onKey) this.menu.bringOrPutAway(this.#head, this.menuKey.ahead ?? this.#gaze);
    else if (pulled && hit && this.menu.press(hit)) gamepad?.hapticActuators?.[0]?.pulse(0.3, 20);
    if (last?.onMenu && !onMenu) this.menu.release();
    if (pulled && !hit) this.#active = source;
    this.#inputs.set(source, { ...ray, down, onMenu, beam: hit?.distance ?? 0 });
    if (source === this.#active && hand.tool) {
      const position = add(ray.origin, ray.direction, hand.tool.length * this.rig.size);
      hand.move({ position, direction: ray.direction, trigger: hit || onMenu || pull < 0.1 ? 0 : pull });
    }
    return onKey ? null : hit;
  }

  /**
   * Call after the show advances.
   * @param {Conditions} condition @param {Notice[]} notices @param {number} time @param {number} elapsed
   */
  advance(condition, notices, time, elapsed) {
    const { pose } = this.rig;
    const { rumble } = this.stage;
    if (rumble && this.#active && time - this.#pulsed > PULSE / 2000) {
      this.#pulsed = time;
      buttonsOf(this.#active)?.hapticActuators?.[0]?.pulse(rumble, PULSE);
    }
    /** @type {import("./panels.js").Taken[]} */
    const taken = [];
    for (const panel of this.panels) panel.advance(pose, time, taken);
    this.menu.advance(pose, condition, this.#eyes ?? EYES, time);
    const buttons = [...this.#inputs.keys()].some((source) => buttonsOf(source)?.buttons[UPPER_BUTTON]);
    this.menuKey.advance(pose, this.#head, this.#gaze, !buttons);
    this.notices.advance(pose, notices, this.#head, this.#gaze, elapsed);
  }

  /** @param {Uniforms} eye */
  draw(eye) {
    const { stage } = this;
    const { gl } = stage.gpu;
    const { hand, mirror } = this.#show;
    const { pose, size } = this.rig;
    const [x, , z] = mirror.scene.viewpoint.stand;
    const floor = size < 1 ? pose : facing([x, 0, z], [0, 0, -1]);
    gl.depthMask(false);
    if (!stage.sky.showing) {
      stage.gpu.triangles(2, "floor", eye, {
        corner: transform(floor, [-FLOOR / 2, 0, FLOOR / 2]),
        across: transformDirection(floor, [FLOOR, 0, 0]),
        up: transformDirection(floor, [0, 0, -FLOOR]),
        squares: 2 * FLOOR,
      });
    }
    gl.depthMask(true);
    stage.draw(eye, { head: this.head, angle: LABEL_ANGLE });
    // The scene never hides a panel, but a hand in front of it does.
    gl.depthFunc(gl.ALWAYS);
    for (const board of this.#boards) board.draw(eye);
    gl.depthFunc(gl.LESS);
    for (const [source, { origin, direction, beam }] of this.#inputs) {
      const tool = source === this.#active && hand.pose && hand.tool && !beam ? hand.tool : BARE_HAND;
      stage.drawTool(eye, tool, add(origin, direction, tool.length * size), direction, size);
      if (!beam) continue;
      const model = enlarged(facing(origin, direction), size).map((value, index) =>
        index >> 2 === 2 ? (value * beam) / size : value,
      );
      stage.solid(BEAM, turned).draw(eye, { model });
    }
  }

  close() {
    this.#show.hand.putDown();
    for (const board of this.#boards) board.close();
  }
}
