// The camera, and the ways in which it moves. It always stays upright.
// Gestures are measured in units of the window's shorter side.

import { settings } from "../page.js";
import { clamp, combine, dot, minus } from "../vectors.js";
import {
  angleOver,
  anglesOf,
  axesOf,
  fittingDistance,
  focalLength,
  RADIANS,
  verticalOf,
} from "./geometry.js";

const ORBIT_DEGREES = 4 / RADIANS;
const { subject } = settings;

/** The current view. Only this module changes it. @type {Viewpoint} */
export const view = { ...settings.view, distance: subject.radius, across: null };

/** Whether the view is still the fitted one, and so follows the shape of the window. */
let fitted = false;
/** From the camera to the nearest splat. */
let clearance = subject.radius;
/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener */
export const onCameraChange = (listener) => listeners.push(listener);

/** @param {Partial<Viewpoint>} changes */
function update(changes) {
  Object.assign(view, changes);
  view.azimuth -= 360 * Math.round(view.azimuth / 360);
  view.elevation = clamp(view.elevation, -90, 90);
  if (fitted) view.distance = fittingDistance(view);
  for (const listener of listeners) listener();
}

/** @param {Partial<Viewpoint>} changes */
function moveTo(changes) {
  fitted = false;
  update(changes);
}

/** Go to the first view, but for `changes`. @param {Partial<Viewpoint>} changes */
export function startFrom(changes) {
  const { distance, ...rest } = { ...settings.view, across: null, ...changes };
  // The scene's lean was measured from its own up axis, so it does not go with another.
  if (rest.up !== settings.view.up && !changes.vertical) rest.vertical = null;
  fitted = !distance;
  update({ ...rest, distance: distance ?? subject.radius });
}

/** Go to the first view about an up axis. The way of moving stays. @param {string} up */
export const setUp = (up) => startFrom({ up, navigation: view.navigation });

/** The up axis stays, so that a scene that was righted does not fall over again. */
export const resetCamera = () => setUp(view.up);

/** @param {NavigationMode} navigation */
export const setNavigation = (navigation) => update({ navigation });

/** @param {number} distance */
export function setClearance(distance) {
  clearance = distance;
}

/** In the scene's own coordinates. @returns {Pose} */
export function cameraPose() {
  const axes = axesOf(view);
  const eye = combine([view.target, axes.forward], 1, -view.distance);
  return { ...axes, eye, near: Math.min(subject.near, view.distance / 5) };
}

/** Scene units a second: slow near a surface and fast in the open, so that any scale works. */
const pace = () => Math.max(clearance, Math.min(20 * subject.margin, subject.radius / 4));

/** The angle of a gesture of length 1 in the middle of the window, in radians. */
const windowAngle = () => Math.min(innerWidth, innerHeight) / focalLength(view);

/** Drag the scene: circle the pivot, or else look around. @param {number} dx @param {number} dy */
export function turn(dx, dy) {
  const degrees = view.navigation === "orbit" ? ORBIT_DEGREES : -windowAngle() / RADIANS;
  const azimuth = view.azimuth - degrees * dx;
  const elevation = clamp(view.elevation + degrees * dy, -90, 90);
  const { forward } = axesOf({ ...view, azimuth, elevation });
  const ahead = combine([cameraPose().eye, forward], 1, view.distance);
  moveTo({ azimuth, elevation, target: view.navigation === "orbit" ? view.target : ahead });
}

/** @type {(step: Vector) => Vector} */
let guide = (step) => step;

/** Have each step of a walking camera changed into the one that it can take. @param {typeof guide} next */
export function setGuide(next) {
  guide = next;
}

/** @param {Vector} step */
function displace(step) {
  moveTo({ target: combine([view.target, view.navigation === "walk" ? guide(step) : step], 1, 1) });
}

/** Slide the scene across the window. @param {number} dx @param {number} dy */
export function pan(dx, dy) {
  const { right, down } = axesOf(view);
  const reach = -windowAngle() * (view.navigation === "orbit" ? view.distance : 2 * pace());
  displace(combine([right, down], dx * reach, dy * reach));
}

/** Come closer to the pivot by `factor`, or else go forward. @param {number} factor */
export function zoom(factor) {
  if (view.navigation !== "orbit") return travel([0, 0, 2 * Math.log(factor)]);
  moveTo({ distance: clamp(view.distance / factor, subject.radius / 1e5, subject.radius * 1e4) });
}

/** Move right, up and forward for some seconds each. Walking stays level. @param {Vector} seconds */
export function travel(seconds) {
  const { right, forward } = axesOf(view.navigation === "walk" ? { ...view, elevation: 0 } : view);
  const step = combine([right, verticalOf(view), forward], ...seconds);
  displace(combine([step], pace()));
}

/** Turn towards a point of the scene, and circle it from now on. @param {Vector} target */
export function setPivot(target) {
  const ray = minus(target, cameraPose().eye);
  moveTo({ target, distance: Math.hypot(...ray), ...anglesOf(view, ray), navigation: "orbit" });
}

/** Stand at `position` and look at `target`. @param {Shot} shot */
export function takeShot({ position, target, fov }) {
  const ray = minus(target, position);
  const distance = Math.hypot(...ray);
  // The shot's field of view spans the longer side, which the angle `across` makes exact.
  const slope = Math.tan((clamp(fov, 1, 179) * RADIANS) / 2) / Math.max(innerWidth, innerHeight);
  const [across, upward] = [innerWidth, innerHeight].map(
    (side) => (2 * Math.atan(side * slope)) / RADIANS,
  );
  if (distance) moveTo({ target, distance, ...anglesOf(view, ray), fov: upward, across });
}

/** @returns {Shot} */
export const currentShot = () => ({
  position: cameraPose().eye,
  target: view.target,
  fov: angleOver(Math.max(innerWidth, innerHeight), view),
});

/** Where a point of the scene shows, in CSS pixels; null if it is behind. @param {Vector} point */
export function project(point) {
  const { right, down, forward, eye } = cameraPose();
  const ray = minus(point, eye);
  const scale = focalLength(view) / dot(ray, forward);
  if (!(scale > 0 && scale < Infinity)) return null;
  return [innerWidth / 2 + scale * dot(ray, right), innerHeight / 2 + scale * dot(ray, down)];
}

addEventListener("resize", () => update({}));
startFrom({});
