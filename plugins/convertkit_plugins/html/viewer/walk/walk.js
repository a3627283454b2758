// Gives the walking camera a body, in a page that carries collision voxels. The first view
// stays as it was chosen, and the camera comes to stand on the floor with its first move.

import { cameraPose, onCameraChange, setGuide, travel, view } from "../camera/camera.js";
import { verticalOf } from "../camera/geometry.js";
import { settings } from "../page.js";
import { zipReader } from "../sog/zip.js";
import { fail } from "../ui/status.js";
import { clamp, combine, dot, minus } from "../vectors.js";
import { EYE_HEIGHT, grounded, walked } from "./body.js";
import { loadVoxels } from "./voxels.js";

/** Metres a second at which the eye follows the feet up and down, so that a step is no jolt. */
const SETTLING_SPEED = 2.5;
/** The longest move at once, in metres. It bounds the work of one frame. */
const LONGEST_MOVE = 5;
/** How far below a camera that starts to walk the floor may be. */
const FIRST_DROP = 100;

const { axes, center, meter, zip } = /** @type {Collision} */ (settings.collision);

/** From a direction of the scene to the voxels' axes and metres. @param {Vector} step */
const toVoxels = (step) => axes.map((axis) => dot(axis, step) / meter);
/** @param {Vector} step */
const toScene = (step) => combine(axes, ...step.map((length) => length * meter));
/** @param {Vector} point */
const placeOf = (point) => toVoxels(minus(point, center));

/** @param {import("./voxels.js").Solids} solids */
function attachBody(solids) {
  /** The feet of a body that is put down with its eye here. @param {Vector} eye */
  function feetBelow([x, y, z]) {
    // The search starts near the eye, which may be lower than a standing body's.
    const knees = [x, y - EYE_HEIGHT / 3, z];
    const feet = grounded(solids, knees, FIRST_DROP);
    return feet === knees ? [x, y - EYE_HEIGHT, z] : feet;
  }

  /** Where the last move left the body. @type {{ eye: Vector, feet: Vector } | null} */
  let body = null;
  let lastMove = 0;
  let nextSettling = 0;

  setGuide((step) => {
    // The voxels are level only for the up that the page was written with.
    if (dot(verticalOf(view), axes[1]) < 0.99) return step;
    const eye = placeOf(cameraPose().eye);
    const from = body && Math.hypot(...minus(eye, body.eye)) < 1e-4 ? body.feet : feetBelow(eye);
    const [dx, , dz] = toVoxels(step).map((each) => clamp(each, -LONGEST_MOVE, LONGEST_MOVE));
    const feet = walked(solids, from, dx, dz);

    const now = performance.now();
    const reach = SETTLING_SPEED * (nextSettling ? (now - lastMove) / 1000 : 1 / 60);
    const rise = feet[1] + EYE_HEIGHT - eye[1];
    body = { feet, eye: [feet[0], eye[1] + clamp(rise, -reach, reach), feet[2]] };
    lastMove = now;
    cancelAnimationFrame(nextSettling);
    nextSettling = Math.abs(rise) > reach ? requestAnimationFrame(settle) : 0;
    return toScene(minus(body.eye, eye));
  });

  function settle() {
    if (view.navigation === "walk") travel([0, 0, 0]);
    else nextSettling = 0;
  }

  let { navigation } = view;
  onCameraChange(() => {
    if (view.navigation === "walk" && navigation !== "walk") requestAnimationFrame(settle);
    navigation = view.navigation;
  });
}

const bytes = Uint8Array.from(atob(zip), (character) => character.charCodeAt(0));
loadVoxels(zipReader(bytes)).then(attachBody).catch(fail);
