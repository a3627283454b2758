// Chooses a level for each tile, so that the picture is as sharp as a budget of splats allows.

import { cameraPose, view } from "../camera/camera.js";
import { focalLength } from "../camera/geometry.js";
import { clamp, combine, dot, minus } from "../vectors.js";

/** @import { Level, Tile } from "./index.js" */

/** A finer level shows nothing more once splats are this close together, in CSS pixels. */
const FINE_ENOUGH = 0.5;
/** Tiles out of sight keep some detail, since the camera may turn to them at any moment. */
const UNSEEN_WEIGHT = 1 / 8;

/** Whether any of the tile is inside the four sides of the view. @param {Tile} tile @param {Pose} pose */
function isInSight({ min, max }, { right, down, forward, eye }) {
  const focal = focalLength(view);
  const inward = [1, -1].flatMap((sign) => [
    combine([right, forward], sign * focal, innerWidth / 2),
    combine([down, forward], sign * focal, innerHeight / 2),
  ]);
  return inward.every((normal) => {
    const corner = normal.map((part, axis) => (part > 0 ? max : min)[axis]);
    return dot(minus(corner, eye), normal) >= 0;
  });
}

/**
 * The side of the tile on the screen, in CSS pixels, taking its splats to cover a surface. Divided
 * by the square root of a level's count, it gives the spacing of that level's splats.
 * @param {Tile} tile
 * @param {Pose} pose
 */
function apparentSide(tile, pose) {
  const { min, max } = tile;
  const [, middle, longest] = minus(max, min).sort((a, b) => a - b);
  const nearest = pose.eye.map((part, axis) => clamp(part, min[axis], max[axis]));
  const distance = Math.max(Math.hypot(...minus(nearest, pose.eye)), longest / 16, pose.near);
  const weight = isInSight(tile, pose) ? 1 : UNSEEN_WEIGHT;
  return (weight * focalLength(view) * Math.sqrt(middle * longest)) / distance;
}

/**
 * The level to show of each tile, with the most prominent tile first. A tile is left out only if
 * the budget cannot hold the coarsest level of all.
 * @param {Tile[]} tiles
 * @param {number} budget
 * @param {(level: Level) => number} cost
 * @param {(tile: Tile) => Level[]} levelsOf the levels of a tile that can be had
 */
export function chooseLevels(tiles, budget, cost, levelsOf) {
  const pose = cameraPose();
  const ranked = tiles
    .map((tile) => ({ tile, levels: levelsOf(tile), side: apparentSide(tile, pose) }))
    .filter(({ levels }) => levels.length)
    .sort((a, b) => b.side - a.side);
  /** @type {Map<Tile, Level>} */
  const chosen = new Map();
  let spent = 0;
  for (const { tile, levels } of ranked) {
    if (spent + cost(levels[0]) > budget) continue;
    spent += cost(levels[0]);
    chosen.set(tile, levels[0]);
  }

  // Each step replaces a level by the next finer one. The widest spacing is mended first.
  const steps = ranked.flatMap(({ tile, levels, side }) =>
    levels.slice(1).map((to, i) => {
      const from = levels[i];
      return { tile, from, to, spacing: side / Math.sqrt(from.count) };
    }),
  );
  for (const { tile, from, to, spacing } of steps.sort((a, b) => b.spacing - a.spacing)) {
    const extra = cost(to) - cost(from);
    if (spacing < FINE_ENOUGH || chosen.get(tile) !== from || spent + extra > budget) continue;
    spent += extra;
    chosen.set(tile, to);
  }
  return chosen;
}
