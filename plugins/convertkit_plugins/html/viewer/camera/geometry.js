// From a view's flags to the camera's axes, and the distance at which the subject fits the window.
// These follow rendering/view.py and rendering/framing.py, so that a page and a still agree.

import { settings } from "../page.js";
import { combine, cross, dot, minus } from "../vectors.js";

export const RADIANS = Math.PI / 180;
/** The share of the window's width or height that the subject fills. */
const FILL = 0.88;
/** The degrees that a narrow window shows from side to side, unless a link says otherwise. */
const USUAL_ACROSS = 50;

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

/** The tangent of half a field of view. @param {number} degrees */
const slopeOf = (degrees) => Math.tan((degrees * RADIANS) / 2);

/** The field of view that spans some pixels. @param {number} pixels @param {Viewpoint} view */
export const angleOver = (pixels, view) =>
  (2 * Math.atan(pixels / 2 / focalLength(view))) / RADIANS;

/**
 * In CSS pixels. `fov` is vertical, as in a still. A window that is too narrow to show the angle
 * `across` from side to side shows more above and below.
 * @param {Viewpoint} view
 */
export const focalLength = ({ fov, across }) =>
  Math.min(
    (innerHeight || 1) / slopeOf(fov),
    (innerWidth || 1) / slopeOf(across ?? Math.min(fov, USUAL_ACROSS)),
  ) / 2;

/** The angle, from side to side, in which the subject shows. @param {Viewpoint} view */
export function angleOfSubject(view) {
  const { center, margin, outline } = settings.subject;
  const { right, forward } = axesOf(view);
  const eye = combine([view.target, forward, center], 1, -view.distance, -1);
  const angles = outline.map((point) => {
    const ray = minus(point, eye);
    return Math.atan2(Math.abs(dot(ray, right)) + margin, dot(ray, forward));
  });
  return Math.min(angleOver(innerWidth, view), (2 * Math.max(...angles)) / RADIANS);
}

/** The least distance from the target that shows the whole subject. @param {Viewpoint} view */
export function fittingDistance(view) {
  const { center, radius, margin, outline } = settings.subject;
  const { right, down, forward } = axesOf(view);
  const [across, upward] = [innerWidth, innerHeight].map(
    (side) => (FILL * Math.max(1, side)) / 2 / focalLength(view),
  );
  const target = minus(view.target, center);
  const needed = outline.map((point) => {
    const offset = minus(point, target);
    const [x, y] = [right, down].map((axis) => Math.abs(dot(offset, axis)) + margin);
    return Math.max(x / across, y / upward, radius / 2) - dot(offset, forward);
  });
  return Math.max(radius, ...needed);
}
