// The bar and the keys that control a clip.

import { linkEntry, setLinkedFrame } from "../camera/link.js";
import { bindKey } from "../input/keys.js";
import { element, field } from "../page.js";
import { fail } from "../ui/status.js";
import { clamp } from "../vectors.js";

/** @import { Player } from "./player.js" */

/** Minutes, seconds and hundredths. @param {number} seconds */
function clock(seconds) {
  const hundredths = Math.round(100 * seconds);
  const rest = ((hundredths % 6000) / 100).toFixed(2).padStart(5, "0");
  return `${Math.floor(hundredths / 6000)}:${rest}`;
}

/** @param {Player} player */
function display({ feed, playing, looping, times, duration, lastFrame }) {
  const transport = element("transport");
  transport.classList.toggle("playing", playing);
  transport.setAttribute("aria-busy", String(feed.shown !== feed.wanted && !feed.failed));
  element("play").setAttribute("aria-label", playing ? "Pause" : "Play");
  element("loop").setAttribute("aria-pressed", String(looping));
  field("scrub").valueAsNumber = feed.wanted;
  // Frames count from 0, as in --frame.
  element("frame").textContent = `${feed.shown ?? "–"} / ${lastFrame}`;
  element("time").textContent = `${clock(times[feed.shown ?? 0])} / ${clock(duration)}`;
  element("buffered").setAttribute("viewBox", `0 0 ${times.length} 1`);
  const boxes = feed.buffered().map(([start, end]) => `M${start} 0H${end}V1H${start}Z`);
  element("buffered").firstElementChild?.setAttribute("d", boxes.join(""));
}

/** @param {Player} player @returns {boolean} whether the address names a frame */
function goToLinkedFrame(player) {
  const frame = Number.parseInt(linkEntry("frame") ?? "", 10);
  if (frame >= 0) player.step(frame - player.feed.wanted);
  return frame >= 0;
}

/** Connect the controls, and start playing. @param {Player} player */
export function attachTransport(player) {
  const { feed } = player;
  feed.onChange = player.onChange = () => {
    display(player);
    // The link of a paused clip names its frame, and opens paused on it.
    setLinkedFrame(player.playing ? null : feed.wanted);
  };
  feed.chunks.onError = fail;

  const scrub = field("scrub");
  scrub.max = String(player.lastFrame);
  scrub.oninput = () => player.seek(scrub.valueAsNumber);
  scrub.onpointerdown = () => (player.held = true);
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, () => (player.held = false));
  }
  /** @type {[string, string, () => void][]} */
  const commands = [
    ["play", " ", () => player.setPlaying(!player.playing)],
    ["previous", ",", () => player.step(-1)],
    ["next", ".", () => player.step(1)],
  ];
  for (const [id, key, action] of commands) {
    element(id).onclick = action;
    bindKey(key, action, { repeats: id !== "play" });
  }
  const speed = /** @type {HTMLSelectElement} */ (element("speed"));
  /** @param {number} steps through the list of speeds */
  const changeSpeed = (steps) => {
    speed.selectedIndex = clamp(speed.selectedIndex + steps, 0, speed.length - 1);
    player.speed = Number(speed.value);
  };
  speed.onchange = () => changeSpeed(0);
  bindKey("<", () => changeSpeed(-1));
  bindKey(">", () => changeSpeed(1));
  element("loop").onclick = () => {
    player.looping = !player.looping;
    display(player);
  };
  addEventListener("hashchange", () => goToLinkedFrame(player));

  element("transport").hidden = false;
  if (goToLinkedFrame(player)) return;
  player.seek(0);
  player.setPlaying(
    player.lastFrame > 0 && !matchMedia("(prefers-reduced-motion: reduce)").matches,
  );
}
