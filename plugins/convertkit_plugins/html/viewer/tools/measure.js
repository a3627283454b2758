// Measures between two points of the scene, and gives the flag that sets the scene's scale.

import { onCameraChange, project } from "../camera/camera.js";
import { decimalsFor, rounded } from "../camera/link.js";
import { bindKey } from "../input/keys.js";
import { element, field, settings } from "../page.js";
import { minus } from "../vectors.js";

/** @type {Vector[]} */
let points = [];

export const isMeasuring = () => !element("measure").hidden;

/** @param {number} length in the scene's units */
function inWords(length) {
  const { metersPerUnit } = settings;
  const value = Number((length * (metersPerUnit ?? 1)).toPrecision(4));
  return `${value} ${metersPerUnit ? "m" : "units"}`;
}

function drawRuler() {
  const ends = points.map(project).filter((end) => end !== null);
  // A line of no length shows as a dot, by its round caps.
  element("ends").setAttribute("d", ends.map((end) => `M${end}h0`).join(""));
  element("span").setAttribute("d", ends.length === 2 ? `M${ends.join("L")}` : "");
}

/** @param {string} prompt shown while there is no length to show */
function display(prompt = `Pick the ${points.length ? "second" : "first"} point.`) {
  const length = points.length === 2 ? Math.hypot(...minus(points[0], points[1])) : 0;
  element("length").textContent = length ? inWords(length) : prompt;
  element("scaling").hidden = !length;
  const ends = points.map((point) => point.map((part) => rounded(part, decimalsFor(length))));
  const meters = field("meters").valueAsNumber;
  element("scale-flag").textContent =
    `--scale-to=${ends.join(":")}=${meters > 0 ? meters : "METRES"}`;
  drawRuler();
}

/**
 * Returns what a click on the scene does.
 * @param {(x: number, y: number) => Vector | null} pointAt
 */
export function attachMeasure(pointAt) {
  /** @param {number} x @param {number} y */
  function mark(x, y) {
    if (!isMeasuring()) return;
    const point = pointAt(x, y);
    if (!point) return display("Nothing is there. Pick a point on the scene.");
    // The second click of a double click is not a second point.
    if (points.length && String(point) === String(points.at(-1))) return;
    points = points.length === 1 ? [points[0], point] : [point];
    display();
  }

  const markCross = () => mark(innerWidth / 2, innerHeight / 2);
  element("mark").onclick = markCross;
  bindKey("Enter", markCross);
  field("meters").oninput = () => display();
  onCameraChange(drawRuler);
  display();
  return mark;
}
