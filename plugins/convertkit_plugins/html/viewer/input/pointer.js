// The mouse, the wheel and fingers on the scene.

import { pan, turn, zoom } from "../camera/camera.js";

const DOUBLE_TAP_MS = 400;
/** How far a finger may wander, in CSS pixels, in a tap and between the two of a double tap. */
const TAP_PIXELS = 24;
/** A pointer that moves further is dragging the scene, and makes no click. */
const CLICK_PIXELS = 6;

/** @param {MouseEvent} a @param {MouseEvent} b */
const gap = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/**
 * @param {HTMLElement} surface
 * @param {(x: number, y: number) => void} onClick
 * @param {(x: number, y: number) => void} onDoubleClick
 */
export function attachPointer(surface, onClick, onDoubleClick) {
  /** The latest event of each pointer that is down. @type {Map<number, PointerEvent>} */
  const pointers = new Map();
  /** Where the touch began, while it may still be a tap. @type {PointerEvent | null} */
  let tapStart = null;
  /** @type {PointerEvent | null} */
  let lastTap = null;
  /** Likewise for a click. @type {PointerEvent | null} */
  let clickStart = null;
  let byTouch = false;

  surface.onpointerdown = (event) => {
    surface.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    byTouch = event.pointerType === "touch";
    tapStart = byTouch && pointers.size === 1 ? event : null;
    clickStart = pointers.size === 1 && !event.button ? event : null;
  };

  surface.onpointermove = (event) => {
    const last = pointers.get(event.pointerId);
    if (!last || !gap(event, last)) return;
    pointers.set(event.pointerId, event);
    if (tapStart && gap(event, tapStart) > TAP_PIXELS) tapStart = null;
    if (clickStart && gap(event, clickStart) > CLICK_PIXELS) clickStart = null;
    const side = Math.min(innerWidth, innerHeight) * pointers.size;
    const other = [...pointers.values()].find((each) => each !== event);
    if (other) zoom((gap(event, other) || 1) / (gap(last, other) || 1));
    const move = other || event.shiftKey || event.buttons > 1 ? pan : turn;
    move((event.x - last.x) / side, (event.y - last.y) / side);
  };

  // Not every browser makes a dblclick event of a double tap, so taps are paired here.
  surface.onpointerup = (event) => {
    pointers.delete(event.pointerId);
    const soon = lastTap && event.timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS;
    const paired = tapStart && lastTap && soon && gap(event, lastTap) < TAP_PIXELS;
    lastTap = tapStart && !paired ? event : null;
    if (clickStart) onClick(event.x, event.y);
    if (paired) onDoubleClick(event.x, event.y);
  };
  surface.ondblclick = (event) => byTouch || onDoubleClick(event.x, event.y);
  surface.onpointercancel = (event) => pointers.delete(event.pointerId);
  surface.oncontextmenu = () => false;

  /** @param {WheelEvent} event */
  function onWheel(event) {
    event.preventDefault();
    // A pinch on a trackpad arrives as a slow wheel with Ctrl held.
    zoom(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 600)));
  }
  surface.addEventListener("wheel", onWheel, { passive: false });
}
