// Downloads chunks one at a time from the playhead on, round the end, and keeps a bounded number.

export class ChunkCache {
  /** The compressed bytes of each complete chunk, by its index. */
  held = new Map();
  /** The download under way: { index, prefix, controller }. */
  download = null;
  /** Chunk indices in the order in which they will be played. */
  wanted = [];
  onChange;
  onError;

  constructor(gops, read, budget) {
    Object.assign(this, { gops, read, budget });
  }

  /** Keep the chunks from `index` on that fit the budget, and at least two, and get the missing. */
  focus(index) {
    const { gops, held } = this;
    if (index !== this.wanted[0]) {
      this.wanted = [];
      for (let ahead = 0, bytes = 0; ahead < gops.length; ahead++) {
        const each = (index + ahead) % gops.length;
        bytes += gops[each].len;
        if (ahead >= 2 && bytes > this.budget) break;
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

  async fetch(download) {
    const { signal } = download.controller;
    const onProgress = (prefix) => {
      download.prefix = prefix;
      this.onChange();
    };
    try {
      const bytes = await this.read(this.gops[download.index], signal, onProgress);
      if (signal.aborted) return;
      this.held.set(download.index, bytes);
      this.download = null;
      this.onChange();
    } catch (error) {
      if (signal.aborted) return;
      this.download = null;
      this.onError(error);
    }
  }
}
