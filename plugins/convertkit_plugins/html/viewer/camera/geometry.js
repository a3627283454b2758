// From a view's flags to the camera's axes, and the distance at which the subject fits the window.
// These follow rendering/view.py and rendering/framing.py, so that a page and a still agree.

import { settings } from "../page.js";
import { combine, cross, dot, minus } from "../vectors.js";

export const RADIANS = Math.PI / 180;
/** The share of the window's width or height that the subject fills. */
const FILL = 0.88;

/** @type {Record<string, Vector>} */
export const UP_AXES = {
  x: [1, 0, 0],
  "-x": [-1, 0, 0],
  y: [0, 1, 0],
  "-y": [0, -1, 0],
  z: [0, 0, 1],
  "-z": [0, 0, -1],
};

/** @param {Vector} vector */
const unit = (vector) => vector.map((value) => value / Math.hypot(...vector));

/** @param {Viewpoint} view */
export const verticalOf = ({ up, vertical }) => unit(vertical ?? UP_AXES[up]);

/** The axes of the camera. @param {Viewpoint} view */
export function axesOf(view) {
  const { sin, cos } = Math;
  const [turn, lift] = [view.azimuth * RADIANS, view.elevation * RADIANS];
  const above = verticalOf(view);
  const [x, y, z] = Object.values(UP_AXES).sort((a, b) => dot(b, above) - dot(a, above))[0];
  const side = [0, -z, x + y];
  const front = unit(combine([side, above], 1, -dot(side, above)));
  const ahead = combine([front, cross(above, front)], -cos(turn), -sin(turn));
  return {
    right: cross(ahead, above),
    down: combine([ahead, above], -sin(lift), -cos(lift)),
    forward: combine([ahead, above], cos(lift), -sin(lift)),
  };
}

/** The azimuth and elevation of a camera that looks along `ray`. @param {Viewpoint} view @param {Vector} ray */
export function anglesOf(view, ray) {
  const { right, down, forward } = axesOf({ ...view, azimuth: 0, elevation: 0 });
  const [x, y, z] = [dot(ray, right), dot(ray, down), dot(ray, forward)];
  return {
    azimuth: Math.atan2(-x, z) / RADIANS,
    elevation: Math.atan2(y, Math.hypot(x, z)) / RADIANS,
  };
}

/** In CSS pixels. The field of view spans the window's shorter side. @param {number} fov */
export const focalLength = (fov) =>
  Math.max(1, Math.min(innerWidth, innerHeight)) / (2 * Math.tan((fov * RADIANS) / 2));

/** The least distance from the target that shows the whole subject. @param {Viewpoint} view */
export function fittingDistance(view) {
  const { center, radius, margin, outline } = settings.subject;
  const { right, down, forward } = axesOf(view);
  const [across, upward] = [innerWidth, innerHeight].map(
    (side) => (FILL * Math.max(1, side)) / 2 / focalLength(view.fov),
  );
  const target = minus(view.target, center);
  const needed = outline.map((point) => {
    const offset = minus(point, target);
    const [x, y] = [right, down].map((axis) => Math.abs(dot(offset, axis)) + margin);
    return Math.max(x / across, y / upward, radius / 2) - dot(offset, forward);
  });
  return Math.max(radius, ...needed);
}
