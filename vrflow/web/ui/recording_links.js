// A debrief's links to moments of a recording: ?recording=NAME&at=SECONDS.
/** @import { Notices } from "../condition.js" */
/** @import { Link } from "../protocol/link.js" */
/** @import { Mirror } from "../protocol/mirror.js" */

const FOLLOWED = "recordinglink";

/** For a link that was clicked in a document on show. @param {string} query */
export const followLink = (query) => document.dispatchEvent(new CustomEvent(FOLLOWED, { detail: query }));

export class RecordingLinks {
  #link;
  #notices;
  /** @type {Mirror | null} */
  #mirror = null;

  /** @param {Link} link @param {Notices} notices */
  constructor(link, notices) {
    this.#link = link;
    this.#notices = notices;
    document.addEventListener(FOLLOWED, (event) => this.#follow(/** @type {CustomEvent} */ (event).detail));
  }

  /** The page's own address is followed once, when there is first a scene. @param {Mirror} mirror */
  open(mirror) {
    const first = !this.#mirror;
    this.#mirror = mirror;
    if (first) this.#follow(location.search);
  }

  /** @param {string} query */
  #follow(query) {
    const options = new URLSearchParams(query);
    const [name, at] = [options.get("recording"), Number(options.get("at"))];
    if (!name || !Number.isFinite(at)) return;
    for (const dialog of document.querySelectorAll("dialog"))
      if (dialog.matches(".document, .class")) dialog.close();
    const control = (/** @type {string} */ id) => this.#mirror?.scene.controls.find((each) => each.id === id);
    const [file, position] = [control("replay.file"), control("replay.position")];
    if (file?.kind !== "choice" || file.options[0] !== name || position?.kind !== "slider") {
      // Anyone can write a link, so its name stays out of the command that the user is told to run.
      const text = `That is in the recording "${name}". Replay it with "vrflow serve --source FILE", and open its /instructor page.`;
      this.#notices.add({ level: "warning", text });
      return;
    }
    this.#link.send({ type: "set", control: position.id, value: Math.min(Math.max(at, 0), position.high) });
    this.#link.send({ type: "set", control: "replay.state", value: "playing" });
  }
}
