import { conditionOf, Notices } from "./condition.js";
import { enterHeadset, whyNoHeadset } from "./enter_vr.js";
import { Screen } from "./flat/screen.js";
import { openContext } from "./gl/gpu.js";
import { Link } from "./protocol/link.js";
import { Show } from "./show.js";
import { JoinDialog } from "./ui/join_dialog.js";
import { Page } from "./ui/page.js";
import { RecordingLinks } from "./ui/recording_links.js";

const NO_WEBGL =
  "This browser has no WebGL2 with float targets. Turn hardware acceleration on, or use a newer one.";

export class App {
  /** @type {Show | null} */
  show = null;
  /** @type {import("./xr/headset.js").Headset | null} */
  headset = null;
  notices = new Notices();
  /** Why nothing can be drawn, if it cannot. */
  fault = "";

  /** @param {string | null} role null leaves it to the join code */
  constructor(role) {
    const url = `${location.origin.replace("http", "ws")}/`;
    /** @type {Link} */
    this.link = new Link(url, {
      welcome: (welcome) => {
        this.joinDialog.welcome(welcome);
        this.page.instructorBar.open(welcome.role === "instructor");
      },
      refused: (refusal) => this.#refused(refusal),
      event: (event) => this.notices.add(event),
      scene: (mirror) => this.#open(new Show(this.link, mirror)),
    });
    /** @type {JoinDialog} */
    this.joinDialog = new JoinDialog(this.link, role);
    this.page = new Page(this.joinDialog, this.notices, role === "instructor");
    this.recordingLinks = new RecordingLinks(this.link, this.notices);
    this.gl = openContext(this.page.canvas);
    if (!this.gl) this.fault = NO_WEBGL;
    this.screen = new Screen(this.page);

    this.page.canvas.addEventListener("webglcontextlost", (event) => {
      event.preventDefault(); // asks for it back
      this.fault = "The graphics device was reset. Waiting for it…";
      this.headset?.leave();
      this.#resetDrawing();
    });
    this.page.canvas.addEventListener("webglcontextrestored", () => {
      this.fault = "";
      this.#resetDrawing();
    });
    document.addEventListener("visibilitychange", () => this.#rest());
    whyNoHeadset().then((reason) => {
      // The instructor's laptop is not expected to have a headset.
      if (!(reason && role)) this.page.offerHeadset(reason, () => this.#enterHeadset());
    });
    requestAnimationFrame(this.#drawFlat);
  }

  get condition() {
    return conditionOf(this.link, this.show, this.fault);
  }

  /**
   * A fault in drawing is shown, since it would otherwise leave a still picture marked live.
   * @param {() => void} drawing
   */
  guard(drawing) {
    try {
      drawing();
    } catch (error) {
      reportError(error);
      this.fault = `The scene cannot be drawn: ${/** @type {Error} */ (error).message}.`;
      this.show?.drawWith(null);
      this.headset?.leave();
    }
  }

  /** @param {number} milliseconds */
  #drawFlat = (milliseconds) => {
    requestAnimationFrame(this.#drawFlat);
    if (this.headset) return;
    this.guard(() => this.screen.draw(milliseconds / 1000));
    this.page.refresh(this.condition);
  };

  /** @param {Show} show */
  #open(show) {
    this.show?.drawWith(null);
    this.show = show;
    if (this.gl && !this.gl.isContextLost()) this.fault = "";
    this.#resetDrawing();
    this.page.open(show);
    this.screen.open(show);
    this.recordingLinks.open(show.mirror);
    this.#rest();
  }

  #resetDrawing() {
    this.guard(() => this.show?.drawWith(this.fault ? null : this.gl));
  }

  /** A hidden page takes no streams. The next picture asks for them again. */
  #rest() {
    if (!document.hidden || this.headset) return;
    this.show?.hand.putDown();
    this.show?.subscribe(false);
  }

  /** @param {{ reason: string, text: string }} refusal */
  #refused(refusal) {
    this.headset?.leave();
    this.joinDialog.refused(refusal);
  }

  async #enterHeadset() {
    if (!this.gl || this.headset) return;
    try {
      this.headset = await enterHeadset(this, this.gl);
      await this.headset.ended;
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      const text = `VR did not start (${message}). Allow this site to use VR, and try again.`;
      this.notices.add({ level: "error", text });
    }
    this.headset = null;
  }
}

export const app = new App(/^\/instructor/i.test(location.pathname) ? "instructor" : null);
