// An upright cylinder that stands on voxels, climbs steps and slides along walls.
// Lengths are in metres, y is up, and a body's position is the point between its feet.

import { clamp } from "../vectors.js";

/** @typedef {import("./voxels.js").Solids} Solids */

export const EYE_HEIGHT = 1.5;
const HEIGHT = 1.6;
const RADIUS = 0.2;
/** Narrower than the body, so that the bumps of a wall are no ladder. */
const FOOT_RADIUS = 0.14;
const HIGHEST_STEP = 0.35;
const DEEPEST_DROP = 4;
/** Well under the radius, so that no single move can cross a wall, however thin that is. */
const STRIDE = 0.05;
/** Enough to get clear of both walls of a corner. */
const PUSHES = 3;
const TOLERANCE = 1e-3;

/**
 * From the nearest point of a cube to the body's axis, as seen from above.
 * @param {Vector} feet @param {Vector} corner @param {number} side
 */
const gapTo = (feet, corner, side) =>
  [0, 2].map((axis) => feet[axis] - clamp(feet[axis], corner[axis], corner[axis] + side));

/**
 * The feet on the highest floor that is within a step above them or a `drop` below; else as they are.
 * A scan has holes, so a body with no floor under it keeps its height rather than fall for ever.
 * @param {Solids} solids @param {Vector} feet
 */
export function grounded(solids, feet, drop = DEEPEST_DROP) {
  const [x, y, z] = feet;
  let floor = -Infinity;
  const low = [x - FOOT_RADIUS, y - drop, z - FOOT_RADIUS];
  solids(low, [x + FOOT_RADIUS, y + HIGHEST_STEP, z + FOOT_RADIUS], (corner, side) => {
    const top = corner[1] + side;
    const isUnderfoot = Math.hypot(...gapTo(feet, corner, side)) < FOOT_RADIUS;
    if (isUnderfoot && top <= y + HIGHEST_STEP + TOLERANCE) floor = Math.max(floor, top);
  });
  return floor > -Infinity ? [x, floor, z] : feet;
}

/** The nearest obstacle to the body's axis, up to its radius. @param {Solids} solids @param {Vector} feet */
function nearestObstacle(solids, feet) {
  const [x, y, z] = feet;
  let nearest = { distance: RADIUS, gap: [0, 0] };
  const low = [x - RADIUS, y + HIGHEST_STEP + TOLERANCE, z - RADIUS];
  solids(low, [x + RADIUS, y + HEIGHT - TOLERANCE, z + RADIUS], (corner, side) => {
    const gap = gapTo(feet, corner, side);
    const distance = Math.hypot(...gap);
    if (distance < nearest.distance) nearest = { distance, gap };
  });
  return nearest;
}

/** @param {Solids} solids @param {Vector} feet @param {number} dx @param {number} dz */
function stride(solids, feet, dx, dz) {
  let moved = [feet[0] + dx, feet[1], feet[2] + dz];
  for (let push = 0; push < PUSHES; push++) {
    const { distance, gap } = nearestObstacle(solids, moved);
    if (distance === RADIUS || distance === 0) break;
    const share = Math.min(RADIUS - distance, STRIDE) / distance;
    moved = [moved[0] + gap[0] * share, moved[1], moved[2] + gap[1] * share];
  }
  // A body that flew into something may walk out of it, but none gets further in. A drop is taken
  // only where there is room at its foot, so that the body does not slip into a crack.
  const least = nearestObstacle(solids, feet).distance;
  const landed = grounded(solids, moved);
  const choices = landed[1] < moved[1] ? [landed, moved] : [landed];
  const needed = Math.min(least, RADIUS - TOLERANCE);
  return choices.find((each) => nearestObstacle(solids, each).distance >= needed) ?? feet;
}

/**
 * Where the body ends up when it tries to go `dx` and `dz`.
 * @param {Solids} solids @param {Vector} feet @param {number} dx @param {number} dz
 */
export function walked(solids, feet, dx, dz) {
  const count = Math.ceil(Math.hypot(dx, dz) / STRIDE);
  let position = feet;
  for (let left = count; left > 0; left--)
    position = stride(solids, position, dx / count, dz / count);
  return position;
}
