/** @import { Notices } from "../condition.js" */
/** @import { Blobs } from "../protocol/blobs.js" */
/** @import { OfferedFile } from "../protocol/messages.js" */
import { button, element, showDialog } from "./dom.js";
import { followLink } from "./recording_links.js";

/**
 * A button that shows a page, or saves any other file.
 * @param {OfferedFile} file @param {Blobs} blobs @param {Notices} notices
 */
export function offer(file, blobs, notices) {
  const isPage = file.media.startsWith("text/html");
  const onclick = () =>
    blobs.fetch(file.blob).then(
      (bytes) => (isPage ? view : save)(file.name, bytes),
      (error) =>
        notices.add({ level: "error", text: `${file.name} could not be fetched: ${error.message}.` }),
    );
  const label = isPage ? "View" : (file.name.split(".").pop() ?? "").toUpperCase();
  return element("button", { type: "button", title: file.name, onclick }, label);
}

/**
 * In a sandbox with no scripts. It shares the page's origin, so that the page can take over its links.
 * @param {string} name @param {Bytes} bytes
 */
export function view(name, bytes) {
  const frame = element("iframe", { title: name });
  frame.setAttribute("sandbox", "allow-same-origin");
  frame.onload = () =>
    frame.contentDocument?.addEventListener("click", (event) => {
      event.preventDefault();
      const anchor = /** @type {Element} */ (event.target).closest("a");
      if (anchor) followLink(anchor.search);
    });
  frame.srcdoc = new TextDecoder().decode(bytes);
  showDialog(
    "document",
    name,
    frame,
    button("Save", () => save(name, bytes)),
  );
}

/** @param {string} name @param {Bytes} bytes */
function save(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
