// Connects everything that moves the camera: the address, pointers, keys and the toolbar.

import { setPivot } from "./camera/camera.js";
import { followAddress } from "./camera/link.js";
import { pick } from "./camera/pick.js";
import { attachKeys } from "./input/keys.js";
import { attachPointer } from "./input/pointer.js";
import { attachStick } from "./input/stick.js";
import { element } from "./page.js";
import { attachMeasure, isMeasuring } from "./tools/measure.js";
import { attachPath } from "./tools/path.js";
import { attachToolbar } from "./ui/toolbar.js";

/** @param {Splats} splats what a click can hit */
export function attachControls(splats) {
  /** @param {number} x @param {number} y */
  const pointAt = (x, y) => pick(splats.records.buffer, x, y);
  followAddress();
  attachPointer(element("surface"), attachMeasure(pointAt), (x, y) => {
    const point = !isMeasuring() && pointAt(x, y);
    if (point) setPivot(point);
  });
  attachStick(element("stick"));
  attachKeys();
  attachPath();
  attachToolbar();
}
