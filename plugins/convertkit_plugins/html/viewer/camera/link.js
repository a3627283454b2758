// The view as text: in the fragment of the page's address, and as flags of the command.

import { settings } from "../page.js";
import { onCameraChange, startFrom, view } from "./camera.js";
import { UP_AXES } from "./geometry.js";

/** Safari refuses more than 100 changes of the address in 10 seconds. */
const QUIET_MS = 300;

/** More entries for the link, such as the frame of a clip. @type {Record<string, string>} */
export const linkExtras = {};

/** The value of an entry in the page's address. @param {string} name */
export const linkEntry = (name) => new URLSearchParams(location.hash.slice(1)).get(name);

/** The entries of the view, each rounded to well under a pixel. */
function viewEntries() {
  const decimals = Math.max(0, Math.min(20, 4 - Math.floor(Math.log10(view.distance))));
  /** @param {number} value @param {number} digits */
  const rounded = (value, digits) => String(Number(value.toFixed(digits)));
  return {
    up: view.up,
    ...(view.vertical && { vertical: view.vertical.join() }),
    target: view.target.map((value) => rounded(value, decimals)).join(),
    distance: rounded(view.distance, decimals),
    azimuth: rounded(view.azimuth, 2),
    elevation: rounded(view.elevation, 2),
    fov: rounded(view.fov, 2),
  };
}

/** The flags that make the command start from this view. */
export const viewFlags = () =>
  Object.entries(viewEntries())
    .map(([name, value]) => `--${name === "target" ? "look-at" : name}=${value}`)
    .join(" ");

/** The address that opens this view. */
export function viewLink() {
  const entries = { ...viewEntries(), navigation: view.navigation, ...linkExtras };
  const fragment = Object.entries(entries).map((entry) => entry.join("="));
  return `${location.href.split("#")[0]}#${fragment.join("&")}`;
}

/** What the address says of the view. Entries that make no sense are left out. */
function linkedView() {
  /** @param {string} name */
  const numbers = (name) => (linkEntry(name) ?? "").split(",").map(Number.parseFloat);
  const [target, [distance], [fov]] = ["target", "distance", "fov"].map(numbers);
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
  if (navigation === "orbit" || navigation === "walk" || navigation === "fly") {
    found.navigation = navigation;
  }
  for (const name of /** @type {const} */ (["azimuth", "elevation"])) {
    if (Number.isFinite(numbers(name)[0])) found[name] = numbers(name)[0];
  }
  return found;
}

let pendingUpdate = 0;

/** Put the view into the address once it has been still for a moment. */
export function updateAddress() {
  clearTimeout(pendingUpdate);
  pendingUpdate = setTimeout(() => history.replaceState(null, "", viewLink()), QUIET_MS);
}

/** Open the view in the address, now and whenever the user changes the address. */
export function followAddress() {
  startFrom(linkedView());
  addEventListener("hashchange", () => startFrom(linkedView()));
  // A window that only changes its size keeps a plain address, whose view fits any window.
  let touched = false;
  for (const type of ["pointerdown", "keydown", "wheel"]) {
    addEventListener(type, () => (touched = true), { capture: true, once: true });
  }
  onCameraChange(() => touched && updateAddress());
}
