// The download of one file or one range of it, which can go on from where it broke off.

import { Setback } from "./retry.js";

const STALL_MS = 10000;
const OUT_OF_REACH = "the server is out of reach, or forbids cross-origin requests";
const NO_RANGES = "The server ignores Range requests";
const ENCODED = "The server compresses the file (Content-Encoding), which breaks Range requests";

/** When any transfer last heard from a server. One that waits its turn has not stalled. */
let lastHeard = 0;

/** Abort once all transfers have been silent for too long. @param {AbortController} controller */
function abortOnStall(controller) {
  const started = performance.now();
  const timer = setInterval(() => {
    if (performance.now() - Math.max(started, lastHeard) > STALL_MS) controller.abort("stalled");
  }, STALL_MS / 10);
  return () => clearInterval(timer);
}

export class Transfer {
  /** The server's ETag or date for the file, or "" if it gives neither. */
  version = "";
  /** The bytes in the whole file, or 0 if the server does not say. */
  fileSize = 0;
  /** Why this became a download of the whole file, although a range was asked for; else "". */
  whyWhole = "";
  /** Requests for a range that failed outright, although the server does send the whole file. */
  #failedRanges = 0;
  #buffer = new Uint8Array();
  #filled = 0;
  #url;
  #span;

  /** @param {string} url @param {Span | null} span null for the whole file */
  constructor(url, span) {
    this.#url = url;
    this.#span = span;
  }

  /** What has arrived. A range that runs past the end of the file comes back short. */
  get bytes() {
    return this.#buffer.subarray(0, this.#filled);
  }

  /**
   * Make one request for what is still missing. Throws a Setback if it fails.
   * @param {ReadOptions & { enough?: number }} options with `enough`, stop after that many bytes
   * @returns {Promise<void>}
   */
  async resume(options) {
    const { signal, onProgress, onWholeFile, enough = Infinity } = options;
    const controller = new AbortController();
    signal?.addEventListener("abort", () => controller.abort(), { signal: controller.signal });
    const stopWatching = abortOnStall(controller);
    // Without a version there is no telling whether the rest belongs to the same file.
    if (!this.version || this.whyWhole || this.#filled === this.#span?.len) this.#filled = 0;
    const before = this.#filled;
    const isRanged = !!(this.#span || before);
    let isAnswered = false;
    try {
      signal?.throwIfAborted();
      const response = await this.#request(controller.signal);
      if (this.whyWhole) onWholeFile?.(this.whyWhole);
      isAnswered = true;
      const start = this.#filled;
      const body = response.status === 416 ? null : response.body?.getReader();
      while (body && this.#filled < enough) {
        const { done, value } = await body.read();
        if (done) break;
        this.#append(value);
        onProgress?.(this.bytes, this.#span?.len ?? this.fileSize);
      }
      if (this.#filled >= enough || !this.#isEncodedPart(response, this.#filled - start)) return;
      this.#takeWhole(ENCODED);
    } catch (error) {
      if (error instanceof Setback || signal?.aborted) throw error;
      // Chromium fails a request that is answered with a compressed part. To a page that looks like
      // an outage, except that the whole file is still to be had.
      if (isAnswered || !isRanged || !(await this.#sendsWholeFile(controller.signal))) {
        signal?.throwIfAborted();
        const stalled = controller.signal.reason === "stalled";
        const cause = isAnswered ? "the connection broke off" : OUT_OF_REACH;
        const setback = this.#setback(stalled ? "the server has stopped sending" : cause);
        throw Object.assign(setback, { madeProgress: this.#filled > before });
      }
      if (++this.#failedRanges > 1) this.#takeWhole(ENCODED);
    } finally {
      stopWatching();
      controller.abort();
    }
    return this.resume(options);
  }

  /** @param {string} why */
  #takeWhole(why) {
    this.whyWhole = why;
    this.#span = null;
    this.#filled = 0;
  }

  /**
   * Whether the answer was a part of a compressed file. Another origin may hide Content-Encoding,
   * but then the bytes that the browser hands over are not as many as were sent.
   * @param {Response} response
   * @param {number} received
   */
  #isEncodedPart({ status, headers }, received) {
    const sent = Number(headers.get("Content-Length") ?? received);
    const isAll = this.#span?.offset === 0 && received === this.#filled && sent < this.#span.len;
    return status === 206 && !isAll && (sent !== received || headers.has("Content-Encoding"));
  }

  /** @param {AbortSignal} signal ends the download, of which only the headers are needed */
  #sendsWholeFile(signal) {
    return fetch(this.#url, { signal, cache: "no-store" })
      .then(async ({ ok, body }) => ok && !(await body?.getReader().read())?.done)
      .catch(() => false);
  }

  /** @param {AbortSignal} signal @returns {Promise<Response>} */
  async #request(signal) {
    const span = this.#span;
    const range = `bytes=${(span?.offset ?? 0) + this.#filled}-${span ? span.offset + span.len - 1 : ""}`;
    const headers = span || this.#filled ? { Range: range } : undefined;
    const response = await fetch(this.#url, { headers, signal, cache: "no-cache" });
    lastHeard = performance.now();
    const { status } = response;
    if (!response.ok && status !== 416) {
      const setback = this.#setback(`HTTP ${status}`);
      setback.isRefusal = status < 500 && status !== 408 && status !== 429;
      throw setback;
    }
    /** @param {string} name */
    const header = (name) => response.headers.get(name);
    const version = header("ETag") ?? header("Last-Modified") ?? "";
    const resumable = status === 206 && version === this.version;
    this.version = version;
    if (this.#filled && !resumable) {
      this.#filled = 0;
      if (status !== 200) return this.#request(signal);
    }
    if (status === 200 && span) this.#takeWhole(NO_RANGES);
    const size = status === 200 ? header("Content-Length") : header("Content-Range")?.split("/")[1];
    this.fileSize = Number(size) || 0;
    return response;
  }

  /** @param {Bytes} piece */
  #append(piece) {
    lastHeard = performance.now();
    const filled = this.#filled + piece.length;
    if (filled > this.#buffer.length) {
      const larger = new Uint8Array(Math.max(filled, 2 * this.#buffer.length));
      larger.set(this.bytes);
      this.#buffer = larger;
    }
    this.#buffer.set(piece, this.#filled);
    this.#filled = filled;
  }

  /** @param {string} cause */
  #setback(cause) {
    // With its folder, since all the parts of a tree have files of the same names.
    const name = new URL(this.#url).pathname.slice(1).split("/").slice(-2).join("/");
    return new Setback(`Could not load ${name}: ${cause}.`);
  }
}
