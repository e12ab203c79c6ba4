/** @import { App } from "../main.js" */
import { eyeAt } from "../gl/stage.js";
import { now } from "../protocol/wall_clock.js";
import { clamp, multiply } from "../space.js";
import { VrScene } from "./vr_scene.js";

const GUIDE =
  "The menu is at your left; B, Y or the Menu key brings it to you. The trigger or a pinch uses the tool, " +
  "and the sticks move you.";
const GRASP = " Hold both grips and part your hands to enlarge the scene.";
const LONGEST_LEAD = 0.1; // seconds from drawing a picture to seeing it
const LONGEST_STEP = 0.25; // seconds of travel in one picture

/** A WebXR session, which outlives the scenes and connections in it. */
export class Headset {
  /** @type {VrScene | undefined} */
  scene;
  /** @type {Set<XRInputSource>} */
  #selecting = new Set();
  #lastTime = 0;
  #app;
  #gl;
  #session;
  #space;
  #layer;

  /**
   * @param {App} app @param {WebGL2RenderingContext} gl @param {XRSession} session
   * @param {XRReferenceSpace} space
   */
  constructor(app, gl, session, space) {
    this.#app = app;
    this.#gl = gl;
    this.#session = session;
    this.#space = space;
    this.#layer = new XRWebGLLayer(session, gl);
    session.updateRenderState({ baseLayer: this.#layer, depthNear: 0.05, depthFar: 500 });
    session.addEventListener("selectstart", ({ inputSource }) => this.#selecting.add(inputSource));
    session.addEventListener("selectend", ({ inputSource }) => this.#selecting.delete(inputSource));
    session.addEventListener("visibilitychange", () => {
      app.show?.hand.putDown();
      if (session.visibilityState === "hidden") app.show?.subscribe(false);
    });
    this.ended = new Promise((resolve) => session.addEventListener("end", resolve)).then(() =>
      this.scene?.close(),
    );
    session.requestAnimationFrame(this.#frame);
    const enlarges = Number(app.show?.mirror.scene.viewpoint.zoom) > 1;
    app.notices.add({ level: "info", text: GUIDE + (enlarges ? GRASP : "") });
  }

  leave() {
    this.#session.end().catch(() => {}); // it has ended already
  }

  /** @type {XRFrameRequestCallback} */
  #frame = (milliseconds, frame) => {
    this.#session.requestAnimationFrame(this.#frame);
    // WebKit and Gecko count both times from the start of the session, so only their difference is of use.
    const lead = ((frame.predictedDisplayTime ?? milliseconds) - milliseconds) / 1000;
    this.#app.guard(() => this.#draw(now() + clamp(lead, 0, LONGEST_LEAD), frame));
  };

  /** @param {number} time @param {XRFrame} frame */
  #draw(time, frame) {
    const { show, condition, notices } = this.#app;
    const viewer = frame.getViewerPose(this.#space);
    if (!show?.stage || !viewer) return;
    if (this.scene?.stage !== show.stage) this.scene = new VrScene(show, show.stage, () => this.leave());
    const { scene } = this;
    const elapsed = clamp(time - this.#lastTime, 0, LONGEST_STEP);
    this.#lastTime = time;

    const sources = this.#session.visibilityState === "visible" ? [...this.#session.inputSources] : [];
    const controllers = sources.flatMap((source) => {
      const pose = frame.getPose(source.targetRaySpace, this.#space)?.transform.matrix;
      return pose ? [{ source, pose, selecting: this.#selecting.has(source) }] : [];
    });
    show.move(time);
    scene.steer(viewer.transform.matrix, controllers, elapsed);
    show.advance(time, scene.head, true);
    scene.advance(condition, notices.current(condition), time, elapsed);

    const gl = this.#gl;
    show.stage.clear(this.#layer.framebuffer);
    // A point near the edge of one eye's view would spill into the other's.
    gl.enable(gl.SCISSOR_TEST);
    for (const view of viewer.views) {
      const box = this.#layer.getViewport(view);
      if (!box?.width) continue;
      gl.viewport(box.x, box.y, box.width, box.height);
      gl.scissor(box.x, box.y, box.width, box.height);
      scene.draw(eyeAt(multiply(scene.rig.pose, view.transform.matrix), view.projectionMatrix, box.height));
    }
    gl.disable(gl.SCISSOR_TEST);
  }
}
