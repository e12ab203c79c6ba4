/** @import { Conditions, Notice, Notices } from "../condition.js" */
/** @import { Show } from "../show.js" */
/** @import { Widget } from "./controls.js" */
/** @import { JoinDialog } from "./join_dialog.js" */

import { whenChanged } from "../changes.js";
import { Cards } from "./cards.js";
import { controls } from "./controls.js";
import { element, update } from "./dom.js";
import { InstructorBar } from "./instructor.js";
import { table } from "./tables.js";

const HELP = [
  ["Use the tool", "Drag on the scene, or arrows and Space"],
  ["Orbit", "Drag beside it, right-drag, or W A S D"],
  ["Pan", "Shift with those, or two fingers"],
  ["Zoom", "Wheel, pinch, or + and −"],
  ["Move a cut", "Drag with its tool; a click turns it"],
  ["A nozzle's distance", "Wheel, or Page Up and Down; Ctrl and wheel then zooms"],
  ["Drive a basket", "W A S D, Q and E; V shows it from outside"],
  ["Next tool", "T"],
  ["Sound on or off", "M"],
  ["First view", "Home"],
];

/** All of the page around the picture. */
export class Page {
  canvas = element("canvas", {
    tabIndex: 0,
    role: "application",
    ariaLabel: "The scene. Its keys are under Mouse, touch and keys.",
  });
  /** @type {Cards | undefined} */
  cards;
  #title = element("h1");
  #status = element("span", { className: "status", role: "status" });
  #others = element("span", { className: "conditions" });
  #enter = element("button", { type: "button", className: "primary", hidden: true }, "Enter VR");
  #noHeadset = element("p", { className: "no-headset", hidden: true });
  #messages = element("div", { className: "notices", role: "log" });
  #picture = element("main", {}, this.canvas, this.#messages);
  #controls = element("div");
  #tables = element("div", { className: "tables" });
  /** @type {Widget[]} */
  #widgets = [];
  /** @type {Conditions["others"]} */
  #said = [];
  /** @type {Notice[]} */
  #current = [];
  /** @type {Show | undefined} */
  #show;
  #notices;

  /** @param {JoinDialog} joinDialog @param {Notices} notices @param {boolean} instructor */
  constructor(joinDialog, notices, instructor) {
    this.#notices = notices;
    this.instructorBar = new InstructorBar(() => joinDialog.identity.code, notices);
    const brand = element("span", { className: "brand" }, instructor ? "vrflow instructor" : "vrflow");
    const keys = HELP.flatMap(([what, how]) => [element("dt", {}, what), element("dd", {}, how)]);
    const help = element(
      "details",
      {},
      element("summary", {}, "Mouse, touch and keys"),
      element("dl", {}, ...keys),
    );
    document.body.append(
      element(
        "header",
        {},
        brand,
        this.#title,
        this.#status,
        this.#others,
        joinDialog.badge,
        joinDialog.button,
        this.instructorBar.root,
        this.#enter,
      ),
      this.#picture,
      element(
        "aside",
        { ariaLabel: "Controls" },
        this.#controls,
        element("footer", {}, help, this.#noHeadset),
      ),
      this.#tables,
      joinDialog.dialog,
    );
  }

  /** @param {string} reason why there is no VR, or empty @param {() => void} enter */
  offerHeadset(reason, enter) {
    update(this.#enter, { hidden: reason !== "", onclick: enter });
    update(this.#noHeadset, { hidden: reason === "", textContent: reason });
  }

  /** @param {Show} show */
  open(show) {
    const { title, layers } = show.mirror.scene;
    this.#show = show;
    document.body.dataset.role = show.link.welcome?.role;
    this.#title.textContent = title;
    document.title = `${title} – vrflow`;
    this.cards?.close();
    this.cards = new Cards(show);
    this.#picture.after(this.cards.root);
    const tables = layers.flatMap((layer) =>
      layer.kind === "table" ? [{ id: layer.id, ...table(show, layer, this.#notices) }] : [],
    );
    const panel = controls(show.choices);
    this.#tables.replaceChildren();
    // One's own results come in the middle of work, when the picture must not change its size.
    for (const { id, root } of tables)
      (id.startsWith("private.") ? this.cards.root : this.#tables).append(root);
    this.#controls.replaceChildren(panel.root);
    this.#widgets = [panel, ...tables];
  }

  /** @param {Conditions} condition */
  refresh(condition) {
    update(this.#status, { textContent: condition.word, className: `status ${condition.level}` });
    update(this.#enter, { disabled: !this.#show?.stage }); // a headset would be left in the dark
    this.#said = condition.others;
    this.#say(...this.#said.map(({ word }) => word));
    this.#current = this.#notices.current(condition);
    this.#tell(...this.#current.map((notice) => notice.text));
    this.cards?.refresh();
    for (const widget of this.#widgets) widget.refresh();
  }

  #say = whenChanged(() =>
    this.#others.replaceChildren(
      ...this.#said.map(({ level, word }) => element("span", { className: level }, word)),
    ),
  );

  #tell = whenChanged(() =>
    this.#messages.replaceChildren(
      ...this.#current.map(({ level, text }) => element("p", { className: level }, text)),
    ),
  );
}
