// The toolbar, and its panels. Those for measuring and for a path are filled in by tools/.

import { onCameraChange, resetCamera, setNavigation, setUp, view } from "../camera/camera.js";
import { linkEvents, viewFlags, viewLink } from "../camera/link.js";
import { bindKey } from "../input/keys.js";
import { element, field, settings } from "../page.js";
import { closeNotices } from "./status.js";

const PANELS = ["upright", "measure", "path", "share", "help"];

/** For each axis, the value of --rotate that turns it to −y, which viewers take to be up. */
const RIGHTING = new Map([
  ["y", "180,0,0"],
  ["z", "90,0,0"],
  ["-z", "-90,0,0"],
  ["x", "0,0,-90"],
  ["-x", "0,0,90"],
]);

/** Open this panel if it is closed, and close all others. @param {string | null} name */
function togglePanel(name) {
  for (const each of PANELS) {
    const open = settings.toolbar && each === name && element(each).hidden !== false;
    element(each).hidden = !open;
    element(`show-${each}`).setAttribute("aria-expanded", String(open));
  }
  element("hint").hidden = true;
  display();
}

function display() {
  // The hint returns when the gestures take on another meaning.
  const { dataset } = document.body;
  if (dataset.navigation !== view.navigation) element("hint").hidden = !settings.toolbar;
  dataset.navigation = field("navigation").value = view.navigation;
  if (!element("upright").hidden) {
    for (const button of element("axes").querySelectorAll("button")) {
      button.setAttribute("aria-pressed", String(button.value === view.up));
    }
    element("up-flag").textContent = `--up=${view.up}`;
    element("rotate-flag").textContent = `--rotate=${RIGHTING.get(view.up)}`;
    element("righting").hidden = !RIGHTING.has(view.up);
  }
  if (!element("share").hidden) {
    element("link").textContent = viewLink();
    element("flags").textContent = viewFlags();
  }
}

/** @param {HTMLElement} button @param {HTMLElement} text */
async function copy(button, text) {
  display();
  // Only secure pages have a clipboard. Elsewhere the text stays selected for the user to copy.
  getSelection()?.selectAllChildren(text);
  await navigator.clipboard?.writeText(text.textContent).then(
    () => button.classList.add("done"),
    () => {},
  );
  setTimeout(() => button.classList.remove("done"), 1500);
}

export function attachToolbar() {
  const navigation = field("navigation");
  navigation.onchange = () => setNavigation(/** @type {NavigationMode} */ (navigation.value));
  element("reset").onclick = resetCamera;
  for (const name of PANELS) element(`show-${name}`).onclick = () => togglePanel(name);
  for (const button of element("axes").querySelectorAll("button")) {
    button.onclick = () => setUp(button.value);
  }
  for (const name of ["link", "flags", "scale-flag"]) {
    element(`copy-${name}`).onclick = () => copy(element(`copy-${name}`), element(name));
  }
  bindKey("1", () => setNavigation("orbit"));
  bindKey("2", () => setNavigation("walk"));
  bindKey("3", () => setNavigation("fly"));
  bindKey("?", () => togglePanel("help"));
  bindKey("m", () => togglePanel("measure"));
  bindKey("p", () => togglePanel("path"));
  bindKey("Escape", () => {
    const open = PANELS.find((name) => !element(name).hidden);
    if (!open) return closeNotices();
    // The focus would be lost with the panel.
    if (element(open).contains(document.activeElement)) element(`show-${open}`).focus();
    togglePanel(null);
  });
  const hideHint = () => (element("hint").hidden = true);
  for (const id of ["surface", "stick"]) element(id).addEventListener("pointerdown", hideHint);
  for (const type of ["wheel", "keydown"]) addEventListener(type, hideHint, true);
  onCameraChange(display);
  linkEvents.addEventListener("change", display);
  element("toolbar").hidden = !settings.toolbar;
  display();
}
