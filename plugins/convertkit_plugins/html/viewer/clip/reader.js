// Readers of a file's bytes. Each is `read({ offset, len }, signal, onProgress)`, which gives a
// Uint8Array of the span, and passes each longer prefix of it to `onProgress` as it arrives.

import { brokeOff, request } from "../page.js";

/** Enough for the header of most clips, and for the whole of a small one. */
const FIRST_BYTES = 65536;

export function blobReader(blob) {
  return async ({ offset, len }) => {
    if (offset + len > blob.size) throw endsEarly();
    return new Uint8Array(await blob.slice(offset, offset + len).arrayBuffer());
  };
}

/** One Range request a span. From a server that ignores Range, the whole file is downloaded. */
export async function urlReader(url) {
  const ask = (start, end, signal) =>
    request(url, { headers: { Range: `bytes=${start}-${end - 1}` }, signal });
  const opening = await ask(0, FIRST_BYTES);
  const head = await opening.blob().catch(brokeOff);
  if (opening.status !== 206 || head.size < FIRST_BYTES) return blobReader(head);

  return async ({ offset, len }, signal, onProgress) => {
    const bytes = new Uint8Array(len);
    const known = new Uint8Array(await head.slice(offset, offset + len).arrayBuffer());
    bytes.set(known);
    let filled = known.length;
    if (filled === len) return bytes;
    const response = await ask(offset + filled, offset + len, signal);
    if (response.status !== 206) throw new Error(`Could not load ${url}: Range was ignored.`);
    const body = response.body.getReader();
    for (;;) {
      const { done, value } = await body.read().catch(brokeOff);
      if (done) break;
      bytes.set(value, filled);
      filled += value.length;
      if (filled < len) onProgress?.(bytes.subarray(0, filled));
    }
    if (filled < len) throw endsEarly();
    return bytes;
  };
}

function endsEarly() {
  return new Error("The clip ends too early; the copy may be incomplete.");
}
