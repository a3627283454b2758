// Downloads chunks one at a time, from the playhead to the end and then from the start, and keeps
// a bounded number of them.

/** @import { Gop } from "./container.js" */
/** @typedef {{ index: number, controller: AbortController, prefix?: Bytes }} Download */

export class ChunkCache {
  /** The compressed bytes of each complete chunk, by its index. @type {Map<number, Bytes>} */
  held = new Map();
  /** Chunks that are cut off or damaged. They are not asked for again. @type {Set<number>} */
  broken = new Set();
  /** The download under way. @type {Download | null} */
  download = null;
  /** Chunk indices in the order in which they will be played. @type {number[]} */
  wanted = [];
  #focused = -1;
  onChange = () => {};
  /** @type {(error: unknown) => void} */
  onError = () => {};

  /** @param {Gop[]} gops @param {SpanReader} read @param {number} budget in bytes */
  constructor(gops, read, budget) {
    this.gops = gops;
    this.read = read;
    this.budget = budget;
  }

  /**
   * Keep as many chunks from `index` on as fit the budget (at least two), and fetch the missing.
   * @param {number} index
   */
  focus(index) {
    const { gops, held } = this;
    if (index !== this.#focused) {
      this.#focused = index;
      this.wanted = [];
      for (let ahead = 0, bytes = 0; ahead < gops.length; ahead++) {
        const each = (index + ahead) % gops.length;
        if (this.broken.has(each)) continue;
        bytes += gops[each].len;
        if (this.wanted.length >= 2 && bytes > this.budget) break;
        this.wanted.push(each);
      }
      const wanted = new Set(this.wanted);
      for (const each of held.keys()) if (!wanted.has(each)) held.delete(each);
    }
    const next = this.wanted.find((each) => !held.has(each));
    if (next === this.download?.index) return;
    this.download?.controller.abort();
    this.download = next === undefined ? null : { index: next, controller: new AbortController() };
    if (this.download) this.fetch(this.download);
  }

  /** @param {Download} download */
  async fetch(download) {
    const { signal } = download.controller;
    /** @param {Bytes} prefix */
    const onProgress = (prefix) => {
      download.prefix = prefix;
      this.onChange();
    };
    try {
      const bytes = await this.read(this.gops[download.index], { signal, onProgress });
      if (signal.aborted) return;
      this.held.set(download.index, bytes);
      this.download = null;
      this.onChange();
    } catch (error) {
      if (signal.aborted) return;
      this.download = null;
      this.giveUp(download.index, error);
    }
  }

  /** @param {number} index @param {unknown} error */
  giveUp(index, error) {
    this.broken.add(index);
    this.held.delete(index);
    this.#focused = -1;
    this.onError(error);
    this.onChange();
  }
}
