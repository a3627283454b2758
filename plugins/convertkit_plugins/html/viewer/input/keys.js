// The keyboard. A key means the same whatever was last clicked or touched.

import { pan, resetCamera, turn, view, zoom } from "../camera/camera.js";
import { hold, release } from "./throttle.js";

const ARROW_STEP = 1 / 30;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** By position on the keyboard, so that they form the same cluster in every layout. */
const TRAVEL = new Map([
  ["KeyW", [0, 0, 1]],
  ["KeyS", [0, 0, -1]],
  ["KeyA", [-1, 0, 0]],
  ["KeyD", [1, 0, 0]],
  ["KeyE", [0, 1, 0]],
  ["KeyQ", [0, -1, 0]],
]);

/** The keys that a list needs. Letters are not among them, or W would choose Walk. */
const LIST_KEYS = [" ", "Enter", "Home", "End", "ArrowUp", "ArrowDown"];

/** @type {Map<string, { action(event: KeyboardEvent): void, repeats: boolean }>} */
const actions = new Map();

/**
 * @param {string} key a letter stands for both of its cases
 * @param {(event: KeyboardEvent) => void} action
 * @param {{ repeats?: boolean }} options whether the action repeats while the key is held
 */
export const bindKey = (key, action, { repeats = false } = {}) =>
  actions.set(key.toLowerCase(), { action, repeats });

/** @param {EventTarget | null} control */
const takesTyping = (control) => control instanceof HTMLInputElement && control.type === "number";

/** Whether the control that has the focus needs this key. @param {KeyboardEvent} event */
function belongsToControl({ target, key }) {
  if (takesTyping(target)) return key !== "Escape";
  if (target instanceof HTMLInputElement && target.type === "range") return key in ARROWS;
  if (target instanceof HTMLSelectElement) return LIST_KEYS.includes(key);
  const isPressable = target instanceof HTMLButtonElement || target instanceof HTMLInputElement;
  if (isPressable) return key === " " || key === "Enter";
  // Text that scrolls has the focus only so that these can scroll it.
  return target !== document.body && (key === "ArrowUp" || key === "ArrowDown");
}

/** Whether the focus is where a pointer put it, rather than Tab. */
let byPointer = false;

/** @param {KeyboardEvent} event */
function onKeyDown(event) {
  const { target, key, repeat } = event;
  // A list that was opened with a pointer and closed without a choice still has the focus.
  const leavesList = target instanceof HTMLSelectElement && (byPointer || key === "Escape");
  byPointer = false;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (leavesList && key !== "Tab") target.blur();
  else if (belongsToControl(event)) {
    if (repeat && key === "Enter") event.preventDefault();
    return;
  }
  const [bound, direction] = [actions.get(key.toLowerCase()), TRAVEL.get(event.code)];
  if (direction && (!bound || /^[a-z]$/i.test(key))) hold(event.code, direction);
  else if (!bound) return;
  else if (bound.repeats || !repeat) bound.action(event);
  event.preventDefault();
}

/** A control that was used with a pointer gives up the focus, and with it its claim on any key. */
function releaseFocusAfterPointer() {
  addEventListener("pointerdown", () => (byPointer = true), true);
  /** @param {Event} event */
  const drop = ({ type }) => {
    const control = document.activeElement;
    // A list closes when it loses the focus, so it keeps the focus until a choice is made.
    const isInUse = control instanceof HTMLSelectElement ? type !== "change" : takesTyping(control);
    if (byPointer && !isInUse && control instanceof HTMLElement) control.blur();
  };
  for (const type of ["click", "change", "pointerup"]) addEventListener(type, drop);
}

export function attachKeys() {
  for (const [key, [dx, dy]] of Object.entries(ARROWS)) {
    /** @param {KeyboardEvent} event */
    const move = ({ shiftKey }) => {
      // In an orbit the arrows push the scene, and otherwise the camera.
      const step = view.navigation === "orbit" ? ARROW_STEP : -3 * ARROW_STEP;
      (shiftKey ? pan : turn)(dx * step, dy * step);
    };
    bindKey(key, move, { repeats: true });
  }
  for (const key of "+=") bindKey(key, () => zoom(1.25), { repeats: true });
  bindKey("-", () => zoom(0.8), { repeats: true });
  bindKey("0", resetCamera);
  addEventListener("keydown", onKeyDown);
  addEventListener("keyup", (event) => release(event.code));
  releaseFocusAfterPointer();
}
