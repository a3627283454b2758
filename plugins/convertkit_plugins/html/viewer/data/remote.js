// A scene on a web server. Downloads survive outages, and a scene that was replaced is noticed.
//
// An ETag or a date also changes when the same bytes are uploaded again, so those only raise the
// question. It is settled by the start of the main file, where every format has its header.

import { fail } from "../ui/status.js";
import { retrying, Setback } from "./retry.js";
import { Transfer } from "./transfer.js";

/** Enough for the header of most files, and for the whole of a small one. */
export const OPENING = { offset: 0, len: 65536 };

export class Remote {
  /** The start of the main file as it first was. @type {Bytes | null} */
  #opening = null;
  /** What the server said of the main file when it was last found to be the same. */
  #stamp = "";
  #answersRanges = true;
  /** @type {Error | null} */
  #change = null;
  /** @type {string} */
  url;

  /** @param {string} address of the main file */
  constructor(address) {
    this.url = new URL(address, location.href).href;
    if (this.url.startsWith("file:")) {
      throw new Error(`Could not load ${address}: this page must be opened through a web server.`);
    }
    // A scene that has fully loaded makes no more requests, so look when the user comes back to it.
    addEventListener("focus", () => {
      if (this.#change) return;
      this.confirm().catch((error) => error instanceof Setback || fail(error));
    });
  }

  /**
   * Download a file of the scene, or a range of it, however many attempts that takes.
   * @param {string} url
   * @param {Span | null} span
   * @param {ReadOptions} options
   */
  download(url, span, { signal, onProgress, onSetback, onWholeFile } = {}) {
    const transfer = new Transfer(url, span);
    return retrying(
      async (isRetry, recovered) => {
        if (isRetry) await this.confirm(signal);
        const isSuspect = () => url === this.url && stampOf(transfer) !== this.#stamp;
        await transfer.resume({
          signal,
          onWholeFile,
          onProgress: (prefix, expected) => {
            recovered();
            if (!this.#opening || !isSuspect()) onProgress?.(prefix, expected);
          },
        });
        if (isSuspect()) {
          if (this.#opening) await this.confirm(signal);
          this.#opening ??= transfer.bytes.slice(0, OPENING.len);
          this.#stamp = stampOf(transfer);
        }
        return transfer;
      },
      { signal, onSetback },
    );
  }

  /** Throw if the main file is no longer the one that was first read. @param {AbortSignal} [signal] */
  async confirm(signal) {
    const opening = this.#opening;
    if (this.#change) throw this.#change;
    if (!opening) return;
    const transfer = new Transfer(this.url, this.#answersRanges ? OPENING : null);
    await transfer.resume({ signal, enough: OPENING.len });
    if (transfer.whyWhole) this.#answersRanges = false;
    const now = transfer.bytes.subarray(0, OPENING.len);
    if (now.length === opening.length && now.every((byte, i) => byte === opening[i])) return;
    this.#change = new Error("The scene has changed on the server. Reload to see the new one.");
    throw this.#change;
  }

  /** Reads files by their paths from the main file's folder. @type {FolderReader} */
  readFile = async (name, options) => {
    const url = new URL(name.split("/").map(encodeURIComponent).join("/"), this.url);
    // A signature in the address usually covers the whole folder.
    url.search = new URL(this.url).search;
    return (await this.download(url.href, null, options)).bytes;
  };
}

/** @param {Transfer} transfer */
const stampOf = ({ version, fileSize }) => `${version} ${fileSize}`;
