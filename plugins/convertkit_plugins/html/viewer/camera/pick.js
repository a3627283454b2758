// Finds the point of the scene that shows at a pixel.

import { settings } from "../page.js";
import { combine, cross, dot, minus } from "../vectors.js";
import { cameraPose, view } from "./camera.js";
import { focalLength } from "./geometry.js";

/** Splats are widened by this many CSS pixels, so that a finger can hit a thin thing. */
const TOLERANCE = 1.5;

/** `v` in the axes of the unit quaternion `q`, scalar first. @param {number[]} q @param {Vector} v */
function unrotate([w, ...axis], v) {
  return combine([v, cross(axis, combine([cross(axis, v), v], 1, -w))], 1, 2);
}

/**
 * The depth and the opacity of each splat that the ray meets.
 * @param {ArrayBuffer} records
 * @param {Vector} start
 * @param {Vector} ray of length 1
 * @param {number} near
 */
function hitsAlong(records, start, ray, near) {
  const [floats, bytes] = [new Float32Array(records), new Uint8Array(records)];
  const widening = TOLERANCE / focalLength(view);
  const hits = [];
  const { abs } = Math; // The signs of the scales are not part of the shape.
  for (let at = 0; at < floats.length; at += 8) {
    const x = floats[at] - start[0];
    const y = floats[at + 1] - start[1];
    const z = floats[at + 2] - start[2];
    const depth = x * ray[0] + y * ray[1] + z * ray[2];
    const size = Math.max(abs(floats[at + 3]), abs(floats[at + 4]), abs(floats[at + 5]));
    const reach = 3 * (size + widening * depth);
    if (!(depth > near && x * x + y * y + z * z - depth * depth < reach * reach)) continue;

    // In the splat's own axes, divided by its sizes, the Gaussian is a unit sphere.
    const turn = Array.from(bytes.subarray(4 * at + 28, 4 * at + 32), (byte) => byte - 128);
    const unit = turn.map((part) => part / Math.hypot(...turn));
    const [offset, along] = [[x, y, z], ray].map((v) =>
      unrotate(unit, v).map((part, i) => part / Math.hypot(floats[at + 3 + i], widening * depth)),
    );
    const closest = dot(offset, along) / dot(along, along);
    const miss = dot(offset, offset) - closest * dot(offset, along);
    const alpha = (bytes[4 * at + 27] / 255) * Math.exp(-miss / 2);
    if (alpha > 1 / 255 && closest > near) hits.push({ depth: closest, alpha });
  }
  return hits.sort((a, b) => a.depth - b.depth);
}

/**
 * The point at the median depth of what shows at (x, y), or null if next to nothing does.
 * @param {ArrayBuffer} records
 * @param {number} x
 * @param {number} y
 */
export function pick(records, x, y) {
  const { right, down, forward, eye, near } = cameraPose();
  const pixel = [x - innerWidth / 2, y - innerHeight / 2, focalLength(view)];
  const ray = combine([right, down, forward], ...pixel.map((part) => part / Math.hypot(...pixel)));
  const hits = hitsAlong(records, minus(eye, settings.origin), ray, near);
  const coverage = 1 - hits.reduce((clear, { alpha }) => clear * (1 - alpha), 1);
  let clear = 1;
  for (const { depth, alpha } of coverage > 0.05 ? hits : []) {
    clear *= 1 - alpha;
    if (1 - clear >= coverage / 2) return combine([eye, ray], 1, depth);
  }
  return null;
}
