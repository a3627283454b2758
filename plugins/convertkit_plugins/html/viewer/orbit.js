// The camera: it circles a target, and stays upright.

import { settings } from "./page.js";

let target, distance, azimuth, elevation;

/** The sum of vectors, each times its weight. */
const combine = (vectors, ...weights) =>
  [0, 1, 2].map((axis) => vectors.reduce((sum, v, i) => sum + v[axis] * weights[i], 0));

export function resetCamera() {
  ({ target, distance, azimuth, elevation } = settings);
}

/** The camera's axes and position in the scene, and the depth of its near plane. */
export function cameraPose() {
  const { sin, cos } = Math;
  const { upright } = settings; // right, down and forward of a level camera at azimuth 0
  const level = [combine(upright, -sin(azimuth), 0, cos(azimuth)), upright[1]];
  const forward = combine(level, cos(elevation), sin(elevation));
  return {
    right: combine(upright, cos(azimuth), 0, sin(azimuth)),
    down: combine(level, -sin(elevation), cos(elevation)),
    forward,
    eye: combine([target, forward], 1, -distance),
    near: settings.near * distance,
  };
}

// Movements are in units of the window's shorter side.

export function turn(dx, dy) {
  azimuth -= 4 * dx;
  elevation = Math.max(-1.57, Math.min(1.57, elevation + 4 * dy));
}

export function pan(dx, dy) {
  const { right, down } = cameraPose();
  const reach = -distance / settings.focal;
  target = combine([target, right, down], 1, dx * reach, dy * reach);
}

export function zoom(factor) {
  distance = Math.max(
    settings.distance / 1e4,
    Math.min(settings.distance * 1e3, distance / factor),
  );
}

resetCamera();
