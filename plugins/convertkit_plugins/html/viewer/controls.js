// Mouse, touch and keys.

import { pan, resetCamera, turn, zoom } from "./orbit.js";
import { element } from "./page.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function attachControls(canvas, onChange) {
  const pointers = new Map();

  /** A handler that returns false has done nothing. */
  function on(type, handle, source = canvas) {
    const listener = (event) => {
      if (handle(event) === false) return;
      event.preventDefault();
      element("hint").hidden = true;
      onChange();
    };
    source.addEventListener(type, listener, { passive: false });
  }

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.oncontextmenu = () => false;

  on("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return false;
    pointers.set(event.pointerId, event);
    const side = Math.min(innerWidth, innerHeight) * pointers.size;
    const other = [...pointers.values()].find((each) => each !== event);
    const gap = ({ x, y }) => Math.hypot(x - other.x, y - other.y) || 1;
    if (other) zoom(gap(event) / gap(last));
    const move = other || event.shiftKey || event.buttons > 1 ? pan : turn;
    move((event.x - last.x) / side, (event.y - last.y) / side);
  });
  // A pinch on a trackpad arrives as a slow wheel with Ctrl.
  on("wheel", (event) => zoom(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 600))));
  on("dblclick", resetCamera);

  function onKey({ key, shiftKey, ctrlKey, metaKey, altKey, target }) {
    if (ctrlKey || metaKey || altKey || target.type === "range") return false;
    if (ARROWS[key]) (shiftKey ? pan : turn)(...ARROWS[key].map((sign) => sign / 30));
    else if ("+=-".includes(key)) zoom(key === "-" ? 0.8 : 1.25);
    else if (key === "0") resetCamera();
    else return false;
  }
  on("keydown", onKey, window);
}
