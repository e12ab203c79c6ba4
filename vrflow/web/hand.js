/** @import { Link } from "./protocol/link.js" */
/** @import { Control } from "./protocol/messages.js" */
/** @import { Mirror } from "./protocol/mirror.js" */
import { now } from "./protocol/wall_clock.js";
import { length, ORIGIN } from "./space.js";

const SHORTEST_INTERVAL = 1 / 50; // seconds between poses

/** @typedef {{ position: Vector, direction: Vector, trigger: number }} Pose The position is the tip's. */

/**
 * The pointer that the user holds. Poses go out only while pictures are drawn, so a frozen page sprays
 * nothing.
 */
export class Hand {
  /** @type {Pose | null} */
  pose = null;
  #drive = ORIGIN;
  #sent = 0;
  #link;
  #mirror;

  /** @param {Link} link @param {Mirror} mirror */
  constructor(link, mirror) {
    this.#link = link;
    this.#mirror = mirror;
    this.tools = mirror.scene.controls.filter((control) => control.kind === "pointer");
    // An instructor who clicks on the scene to turn it must not spray a trainee's work.
    /** @type {Control<"pointer"> | undefined} */
    this.tool = link.welcome?.role === "instructor" ? undefined : this.tools[0];
  }

  /** @param {Control<"pointer"> | undefined} tool */
  take(tool) {
    this.putDown();
    this.tool = tool;
  }

  takeNext() {
    const next = this.tool ? this.tools.indexOf(this.tool) + 1 : 0;
    this.take(this.tools[next % this.tools.length]);
  }

  get driving() {
    return length(this.#drive) > 0;
  }

  /**
   * The wish travels with each pose, so an empty hand takes a tool to drive.
   * @param {Vector} drive
   */
  drive(drive) {
    if (length(drive) && !this.tool) this.takeNext();
    const was = this.driving;
    this.#drive = drive;
    if (this.pose && was !== this.driving) this.#send(this.pose);
  }

  /** @param {Pose} pose */
  move(pose) {
    if (!this.tool || this.#mirror.settings.get(this.tool.id)?.enabled === false) {
      this.pose = null;
      return;
    }
    const crossed = pose.trigger > 0.5 !== (this.pose?.trigger ?? 0) > 0.5;
    this.pose = pose;
    if (crossed || now() - this.#sent >= SHORTEST_INTERVAL) this.#send(pose);
  }

  putDown() {
    this.#drive = ORIGIN;
    if (this.pose) this.#send({ ...this.pose, trigger: 0 });
    this.pose = null;
  }

  /** @param {Pose} pose */
  #send(pose) {
    const { clock } = this.#link;
    this.#sent = now();
    if (this.tool && clock.offset !== null)
      this.#link.send({
        type: "pose",
        tool: this.tool.id,
        wall: clock.wall(this.#sent),
        ...pose,
        drive: this.#drive,
      });
  }
}
