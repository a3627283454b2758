// The clock of a clip, and the bar that controls it.

import { element, fail, say } from "../page.js";

/** After a longer gap between two ticks, as in a hidden tab, the clip goes on where it was. */
const MAX_TICK_SECONDS = 0.5;

export class Player {
  playing = false;
  looping = true;
  /** The playhead, in frames and parts of one. */
  position = 0;
  /** The pending animation frame. */
  ticking = 0;

  constructor({ t, fps }, feed) {
    Object.assign(this, { frames: t, fps, feed });
  }

  start() {
    const { feed } = this;
    const scrub = element("scrub");
    scrub.max = this.frames - 1;
    scrub.oninput = () => this.seek(scrub.valueAsNumber);
    element("play").onclick = () => this.setPlaying(!this.playing);
    element("loop").onclick = () => {
      this.looping = !this.looping;
      this.display();
    };
    addEventListener("keydown", (event) => {
      // A button that has the focus takes the space bar itself.
      if (event.key === " " && event.target.tagName !== "BUTTON") this.setPlaying(!this.playing);
    });
    feed.onChange = () => this.display();
    feed.onError = (error) => {
      this.setPlaying(false);
      fail(error);
    };
    element("transport").hidden = false;
    this.seek(0);
    this.setPlaying(this.frames > 1 && !matchMedia("(prefers-reduced-motion: reduce)").matches);
  }

  seek(position) {
    if (this.feed.failed) say("");
    this.position = position;
    this.feed.want(Math.floor(position));
  }

  setPlaying(playing) {
    this.playing = playing;
    cancelAnimationFrame(this.ticking);
    if (playing) {
      this.seek(this.position >= this.frames - 1 ? 0 : this.position);
      this.ticking = requestAnimationFrame((now) => this.tick(now, now));
    }
    this.display();
  }

  tick(now, before) {
    this.ticking = requestAnimationFrame((next) => this.tick(next, now));
    // The clock waits for data, but skips frames for a slow GPU.
    if (this.feed.shown !== this.feed.wanted) return;
    const position = this.position + Math.min((now - before) / 1000, MAX_TICK_SECONDS) * this.fps;
    if (this.looping || position < this.frames) {
      this.seek(position % this.frames);
    } else {
      this.seek(this.frames - 1);
      this.setPlaying(false);
    }
  }

  display() {
    const { feed, frames } = this;
    const transport = element("transport");
    transport.classList.toggle("playing", this.playing);
    transport.setAttribute("aria-busy", feed.shown !== feed.wanted && !feed.failed);
    element("play").setAttribute("aria-label", this.playing ? "Pause" : "Play");
    element("loop").setAttribute("aria-pressed", this.looping);
    element("scrub").value = feed.wanted;
    // Frames count from 0, as in --frame.
    element("frame").textContent = `${feed.shown ?? "–"} / ${frames - 1}`;
    element("frame").style.minWidth = `${2 * String(frames - 1).length + 2}ch`;
    element("buffered").setAttribute("viewBox", `0 0 ${frames} 1`);
    const lines = feed.buffered().map(([start, end]) => `M${start} 0H${end}V1H${start}Z`);
    element("buffered").firstElementChild.setAttribute("d", lines.join(""));
  }
}
