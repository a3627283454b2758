// The files that follow the viewer in the page itself, in pieces of base64.

import { settings } from "../page.js";
import { fail, showProgress } from "../ui/status.js";

/** Long enough for one piece to arrive over a very slow line. */
const PAGE_STALL_MS = 20000;

/** Resolves when all of the page has arrived. Until then it shows how much has. */
function pageLoaded() {
  const total = Object.values(settings.sizes).reduce((sum, size) => sum + size, 0);
  let arrived = 0;
  let since = performance.now();
  /** @type {(() => void) | null} */
  let dismiss = null;

  // No event tells a page that its own download has stalled or broken off, so it has to look.
  function look() {
    const now = Number(document.body.lastElementChild?.getAttribute("data-before"));
    if (now !== arrived) {
      [arrived, since] = [now, performance.now()];
      dismiss?.();
      dismiss = null;
    }
    if (performance.now() - since < PAGE_STALL_MS) showProgress(arrived / total);
    else dismiss ??= fail("The page is incomplete; its download has stalled or broken off.");
  }

  const timer = setInterval(look, 100);
  return new Promise((resolve) => {
    if (document.readyState !== "loading") resolve(null);
    document.addEventListener("readystatechange", resolve);
  }).then(() => {
    clearInterval(timer);
    dismiss?.();
  });
}

/** @param {string} base64 */
function decode(base64) {
  // A page that was cut short may end in the middle of a group of four characters.
  const text = atob(base64.slice(0, base64.length - (base64.length % 4)));
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/**
 * The embedded files by name, as Blobs, which a browser can keep out of memory.
 * With `partial`, a file that was cut short is no error.
 */
export async function embeddedFiles({ partial = false } = {}) {
  await pageLoaded();
  const pieces = new Map(
    Object.keys(settings.sizes).map((name) => [name, /** @type {Blob[]} */ ([])]),
  );
  for (const piece of document.querySelectorAll("script[data-file]")) {
    pieces.get(piece.getAttribute("data-file") ?? "")?.push(new Blob([decode(piece.textContent)]));
    piece.remove();
  }
  const files = new Map([...pieces].map(([name, parts]) => [name, new Blob(parts)]));
  if (!partial && [...files].some(([name, file]) => file.size !== settings.sizes[name])) {
    throw new Error("The page is incomplete; its download may have broken off.");
  }
  return files;
}
