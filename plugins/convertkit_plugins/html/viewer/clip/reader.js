// Reads ranges of a .splat4d file, whether it is in the page or on a server.

import { embeddedFiles } from "../data/embedded.js";
import { OPENING, Remote } from "../data/remote.js";
import { settings } from "../page.js";
import { hideProgress, notify, showProgress } from "../ui/status.js";

/** @import { Transfer } from "../data/transfer.js" */

/** How long a notice stays once its cause has passed. */
const READING_MS = 8000;

const endsEarly = () => new Error("The clip ends too early; the copy may be incomplete.");

/** @param {Blob} blob @returns {SpanReader} */
function blobReader(blob) {
  return async ({ offset, len }) => {
    if (offset + len > blob.size) throw endsEarly();
    return new Uint8Array(await blob.slice(offset, offset + len).arrayBuffer());
  };
}

/** @type {ReadOptions} */
export const WITH_PROGRESS = {
  onProgress: (prefix, expected) => showProgress(prefix.length / expected),
};

/**
 * One Range request for each span. If the server cannot answer those, now or from some later
 * request on, the whole file is downloaded once and serves all further spans.
 * @param {Remote} remote
 * @returns {Promise<SpanReader>}
 */
async function remoteReader(remote) {
  /** @type {Promise<SpanReader> | null} */
  let whole = null;

  /** @param {Span} span @param {ReadOptions} options */
  function download(span, { signal, onProgress }) {
    const controller = new AbortController();
    // A seek cancels the download of a range, but not that of the whole file.
    signal?.addEventListener("abort", () => whole || controller.abort());
    /** @type {Promise<Transfer>} */
    const transfer = remote.download(remote.url, span, {
      signal: controller.signal,
      onProgress(prefix, expected) {
        if (whole) showProgress(prefix.length / expected);
        else onProgress?.(prefix, expected);
      },
      onWholeFile(reason) {
        whole ??= wholeReader(transfer, reason);
      },
    });
    return transfer;
  }

  const { bytes: opening, fileSize } = await download(OPENING, {});
  if (whole) return whole;
  if (opening.length < OPENING.len) return blobReader(new Blob([opening]));

  return async (span, { signal, onProgress } = {}) => {
    const { offset, len } = span;
    if (whole) return (await whole)(span);
    if (fileSize && offset + len > fileSize) throw endsEarly();
    const bytes = new Uint8Array(len);
    const known = opening.subarray(offset, offset + len);
    bytes.set(known);
    if (known.length === len) return bytes;
    const rest = { offset: offset + known.length, len: len - known.length };
    let copied = 0;
    const transfer = await download(rest, {
      signal,
      onProgress(prefix) {
        if (prefix.length >= rest.len) return;
        bytes.set(prefix.subarray(copied), known.length + copied);
        copied = prefix.length;
        onProgress?.(bytes.subarray(0, known.length + copied), len);
      },
    });
    if (transfer.whyWhole) return blobReader(new Blob([transfer.bytes]))(span);
    if (transfer.bytes.length < rest.len) throw endsEarly();
    bytes.set(transfer.bytes.subarray(0, rest.len), known.length);
    return bytes;
  };
}

/** Says why the clip is slow to come. @param {Promise<Transfer>} transfer @param {string} reason */
async function wholeReader(transfer, reason) {
  const dismiss = notify({ text: `${reason}, so the whole clip is downloaded at once.` });
  const { bytes } = await transfer;
  hideProgress();
  setTimeout(dismiss, bytes.length > OPENING.len ? READING_MS : 0);
  return blobReader(new Blob([bytes]));
}

export async function openClip() {
  const url = settings.urls.splat4d;
  if (url) return remoteReader(new Remote(url));
  return blobReader(/** @type {Blob} */ ((await embeddedFiles({ partial: true })).get("splat4d")));
}
