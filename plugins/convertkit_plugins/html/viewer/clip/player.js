// The clock of a clip.

/** @import { FrameFeed } from "./feed.js" */

/** After a longer gap between two ticks, as in a hidden tab, the clip goes on where it was. */
const MAX_TICK_SECONDS = 0.5;

export class Player {
  playing = false;
  looping = true;
  /** Seconds of the clip in a second. */
  speed = 1;
  /** While the user holds the slider, the clock stands still. */
  held = false;
  onChange = () => {};
  /** The playhead, in seconds. */
  #time = 0;
  #pendingTick = 0;

  /**
   * @param {number[]} times of each frame, rising from 0
   * @param {number} duration until the end of the last frame
   * @param {FrameFeed} feed
   */
  constructor(times, duration, feed) {
    this.times = times;
    this.duration = duration;
    this.feed = feed;
    this.lastFrame = times.length - 1;
  }

  /** @param {number} frame */
  seek(frame) {
    const chosen = Math.max(0, Math.min(this.lastFrame, frame));
    this.#time = this.times[chosen];
    this.feed.want(chosen);
  }

  /** Pause, and go some frames on or back. @param {number} frames */
  step(frames) {
    this.seek(this.feed.wanted + frames);
    this.setPlaying(false);
  }

  /** @param {boolean} playing */
  setPlaying(playing) {
    this.playing = playing;
    cancelAnimationFrame(this.#pendingTick);
    if (playing) {
      const isAtEnd = this.feed.intactFrom(this.feed.wanted + 1) === null;
      this.seek(isAtEnd ? 0 : this.feed.wanted);
      this.#pendingTick = requestAnimationFrame((now) => this.#tick(now, now));
    }
    this.onChange();
  }

  /** @param {number} now @param {number} before */
  #tick(now, before) {
    const { feed, times, duration } = this;
    this.#pendingTick = requestAnimationFrame((next) => this.#tick(next, now));
    // The clock waits for data, but skips frames for a slow GPU.
    if (this.held) return;
    if (feed.failed) return this.#skipLostFrames();
    if (feed.shown !== feed.wanted) return;
    const time = this.#time + this.speed * Math.min((now - before) / 1000, MAX_TICK_SECONDS);
    if (time >= duration && !this.looping) return this.step(Infinity);
    this.#time = time % duration;
    let frame = time < duration ? feed.wanted : 0;
    while (times[frame + 1] <= this.#time) frame++;
    if (frame !== feed.wanted) feed.want(frame);
  }

  /** Go on with the next frame that is intact. At the end, loop, or stop on what is shown. */
  #skipLostFrames() {
    const { feed } = this;
    const frame = feed.intactFrom(feed.wanted) ?? (this.looping ? feed.intactFrom(0) : null);
    this.seek(frame ?? feed.shown ?? 0);
    if (frame === null) this.setPlaying(false);
  }
}
