// The view as text: in the fragment of the page's address, and as flags of the command.

import { settings } from "../page.js";
import { clamp } from "../vectors.js";
import { onCameraChange, startFrom, view } from "./camera.js";
import { angleOfSubject, angleOver, UP_AXES } from "./geometry.js";

/** Safari refuses more than 100 changes of the address in 10 seconds. */
const QUIET_MS = 300;

/** More entries for the link and the flags: the frame of a clip. @type {{ frame?: string }} */
const linkExtras = {};
/** Sends "change" when the link changes although the camera has not moved. */
export const linkEvents = new EventTarget();

/** @param {number | null} frame of a paused clip, or null while it plays */
export function setLinkedFrame(frame) {
  const before = linkExtras.frame;
  if (frame === null) delete linkExtras.frame;
  else linkExtras.frame = String(frame);
  if (before === linkExtras.frame) return;
  linkEvents.dispatchEvent(new Event("change"));
  if (navigator.userActivation?.hasBeenActive) updateAddress();
}

/** The value of an entry in the page's address. @param {string} name */
export const linkEntry = (name) => new URLSearchParams(location.hash.slice(1)).get(name);

/** @param {number} value @param {number} digits */
export const rounded = (value, digits) => String(Number(value.toFixed(digits)));

/** The decimals that keep five digits of a length. @param {number} length */
export const decimalsFor = (length) => clamp(4 - Math.floor(Math.log10(length)), 0, 20);

/** The entries of the view, each rounded to well under a pixel. */
function viewEntries() {
  const decimals = decimalsFor(view.distance);
  return {
    up: view.up,
    ...(view.vertical && { vertical: view.vertical.join() }),
    target: view.target.map((value) => rounded(value, decimals)).join(),
    distance: rounded(view.distance, decimals),
    azimuth: rounded(view.azimuth, 2),
    elevation: rounded(view.elevation, 2),
    fov: rounded(clamp(angleOver(innerHeight, view), 1, 160), 2),
  };
}

/** The flags that make the command start from this view. */
export const viewFlags = () =>
  Object.entries({ ...viewEntries(), ...linkExtras })
    .map(([name, value]) => `--${name === "target" ? "look-at" : name}=${value}`)
    .join(" ");

/** The address that opens this view, with all that shows of the subject, in any window. */
export function viewLink() {
  const across = Math.floor(100 * angleOfSubject(view)) / 100;
  const entries = { ...viewEntries(), across, navigation: view.navigation, ...linkExtras };
  const fragment = Object.entries(entries).map((entry) => entry.join("="));
  return `${location.href.split("#")[0]}#${fragment.join("&")}`;
}

/** What the address says of the view. Entries that make no sense are left out. */
function linkedView() {
  /** @param {string} name */
  const numbers = (name) => (linkEntry(name) ?? "").split(",").map(Number.parseFloat);
  const [target, [distance], [fov], [across]] = ["target", "distance", "fov", "across"].map(
    numbers,
  );
  const [up, navigation] = [linkEntry("up") ?? "", linkEntry("navigation")];
  /** @type {Partial<Viewpoint>} */
  const found = {};
  if (Object.hasOwn(UP_AXES, up)) found.up = up;
  const vertical = numbers("vertical");
  const length = Math.hypot(...vertical);
  if (vertical.length === 3 && length > 0 && length < Infinity) found.vertical = vertical;
  if (target.length === 3 && target.every(Number.isFinite)) found.target = target;
  if (distance > 0 && distance < settings.subject.radius * 1e9) found.distance = distance;
  if (fov >= 1 && fov <= 160) found.fov = fov;
  if (across >= 0 && across < 180) found.across = across;
  if (navigation === "orbit" || navigation === "walk" || navigation === "fly") {
    found.navigation = navigation;
  }
  for (const name of /** @type {const} */ (["azimuth", "elevation"])) {
    if (Number.isFinite(numbers(name)[0])) found[name] = numbers(name)[0];
  }
  return found;
}

let pendingUpdate = 0;
/** The fragment that the page last wrote or followed. */
let known = location.hash;

/** Put the view into the address once it has been still for a moment. */
function updateAddress() {
  clearTimeout(pendingUpdate);
  pendingUpdate = setTimeout(() => {
    // The user has just entered another address, whose event is still to come.
    if (location.hash !== known) return;
    history.replaceState(null, "", viewLink());
    known = location.hash;
  }, QUIET_MS);
}

/** Open the view in the address, now and whenever the user changes the address. */
export function followAddress() {
  const follow = () => {
    known = location.hash;
    startFrom(linkedView());
  };
  follow();
  addEventListener("hashchange", follow);
  // A window that only changes its size keeps a plain address, whose view fits any window.
  let touched = false;
  for (const type of ["pointerdown", "keydown", "wheel"]) {
    addEventListener(type, () => (touched = true), { capture: true, once: true });
  }
  onCameraChange(() => touched && updateAddress());
}
