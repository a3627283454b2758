// Puts the wanted frame on the stage as soon as it can, and until then the key frame before it.

import { chunkStreams, holdsKeys } from "./container.js";
import { inflate } from "./inflate.js";

/** @import { Stage } from "../stage.js" */
/** @import { ChunkCache } from "./chunks.js" */
/** @import { ExpandedStream } from "./container.js" */
/** @import { FrameDecoder } from "./decoder.js" */

export class FrameFeed {
  wanted = 0;
  /**
   * The frame on the stage; null while that shows the static section's preview.
   * @type {number | null}
   */
  shown = null;
  /**
   * The current chunk and the next, by index. One frame means that only the keys are expanded.
   * @type {Map<number, { streams: ExpandedStream[], frames: number }>}
   */
  expanded = new Map();
  expanding = false;
  onChange = () => {};

  /** @param {ChunkCache} chunks @param {FrameDecoder} decoder @param {Stage} stage */
  constructor(chunks, decoder, stage) {
    this.chunks = chunks;
    this.decoder = decoder;
    this.stage = stage;
    chunks.onChange = () => this.update();
  }

  /** Ask for a frame. @param {number} frame */
  want(frame) {
    this.wanted = frame;
    this.update();
  }

  /** The [first, last + 1] frames of each chunk that has been downloaded, in order. */
  buffered() {
    const { gops, held } = this.chunks;
    return gops.filter((_, index) => held.has(index)).map(({ f0, f1 }) => [f0, f1 + 1]);
  }

  /** @param {number} frame */
  chunkOf(frame) {
    return this.chunks.gops.findIndex(({ f1 }) => frame <= f1);
  }

  /** Whether the wanted frame lies in a chunk that is cut off or damaged. */
  get failed() {
    return this.chunks.broken.has(this.chunkOf(this.wanted));
  }

  /** The first frame from `frame` on that is not known to be lost, or null. @param {number} frame */
  intactFrom(frame) {
    const { gops, broken } = this.chunks;
    const gop = gops.find(({ f1 }, index) => frame <= f1 && !broken.has(index));
    return gop ? Math.max(frame, gop.f0) : null;
  }

  update() {
    const { chunks, decoder, expanded } = this;
    const index = this.chunkOf(this.wanted);
    chunks.focus(index);
    const next = chunks.wanted.find((each) => each !== index) ?? index;
    for (const each of expanded.keys()) if (each !== index && each !== next) expanded.delete(each);

    const current = expanded.get(index);
    if (current) {
      const { streams, frames } = current;
      const { f0 } = chunks.gops[index];
      const step = Math.min(this.wanted - f0, frames - 1);
      if (this.shown !== f0 + step) {
        decoder.decode(streams, step);
        this.stage.show([[decoder.firstDynamic, this.stage.count]]);
        this.shown = f0 + step;
      }
    }
    if (!this.expanding) this.expandNext(index, next);
    this.onChange();
  }

  /**
   * One job at a time, so that scrubbing leaves no queue of chunks that are no longer wanted.
   * @param {number} index
   * @param {number} next
   */
  async expandNext(index, next) {
    const job = this.wholeChunk(index) ?? this.keysAlone(index) ?? this.wholeChunk(next);
    if (!job || this.chunks.broken.has(job.index)) return;
    this.expanding = true;
    try {
      const streams = chunkStreams(job.bytes, job.frames, this.decoder.symbolsPerFrame);
      this.expanded.set(job.index, { streams: await inflate(streams), frames: job.frames });
    } catch (error) {
      this.chunks.giveUp(job.index, error);
    }
    this.expanding = false;
    this.update();
  }

  /** @param {number} index */
  wholeChunk(index) {
    const { f0, f1 } = this.chunks.gops[index];
    const [bytes, frames] = [this.chunks.held.get(index), f1 - f0 + 1];
    return bytes && this.expanded.get(index)?.frames !== frames ? { index, bytes, frames } : null;
  }

  /** @param {number} index */
  keysAlone(index) {
    const { download } = this.chunks;
    const bytes = download?.index === index && !this.expanded.has(index) && download.prefix;
    return bytes && holdsKeys(bytes) ? { index, bytes, frames: 1 } : null;
  }
}
