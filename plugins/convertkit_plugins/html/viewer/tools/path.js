// The panel that collects viewpoints, plays them as a path, and saves it for --camera-path.

import { currentShot, onCameraChange, takeShot, view } from "../camera/camera.js";
import { bindKey } from "../input/keys.js";
import { element, field, settings } from "../page.js";
import { FRAME_RATE, settingsOf, shotAt, trackThrough } from "./track.js";

const FILE_NAME = "camera-path.json";
const USUAL_SECONDS = 3;

/** @type {Shot[]} */
const shots = [];
/** The viewpoint that was last added or visited. A new one goes after it. */
let chosen = -1;
/** The animation frame that will move the camera next; 0 while the path is not playing. */
let pendingStep = 0;
let isStepping = false;

function track() {
  const seconds = field("seconds").valueAsNumber;
  return trackThrough(shots, seconds > 0 ? seconds : USUAL_SECONDS, field("closed").checked);
}

function display() {
  const list = element("viewpoints");
  while (list.children.length > shots.length) list.lastChild?.remove();
  while (list.children.length < shots.length) {
    const index = list.children.length;
    const button = list.appendChild(document.createElement("button"));
    button.textContent = String(index + 1);
    button.setAttribute("aria-label", `Viewpoint ${index + 1}`);
    button.onclick = () => visit(index);
  }
  for (const [index, button] of [...list.children].entries()) {
    button.setAttribute("aria-pressed", String(index === chosen));
  }
  field("remove").disabled = !shots.length;
  field("play-path").disabled = field("save").disabled = shots.length < 2;
  element("play-path").textContent = pendingStep ? "Stop" : "Play";
}

/** @param {number} index */
function visit(index) {
  chosen = index;
  takeShot(shots[index]);
  display();
}

function stop() {
  cancelAnimationFrame(pendingStep);
  pendingStep = 0;
  display();
}

function playOrStop() {
  if (pendingStep || shots.length < 2) return stop();
  const [played, started] = [track(), performance.now()];
  const { frames, loops } = played;
  function step() {
    const frame = ((performance.now() - started) / 1000) * FRAME_RATE;
    isStepping = true;
    takeShot(shotAt(played, loops ? frame % frames : Math.min(frame, frames)));
    isStepping = false;
    if (loops || frame < frames) pendingStep = requestAnimationFrame(step);
    else stop();
  }
  step();
  display();
}

function add() {
  shots.splice(++chosen, 0, currentShot());
  stop();
}

function remove() {
  shots.splice(chosen, 1);
  chosen = Math.min(Math.max(0, chosen - 1), shots.length - 1);
  stop();
}

function save() {
  const text = JSON.stringify(settingsOf(track(), settings.background.slice(0, 3)), null, 1);
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: FILE_NAME }).click();
}

/** The file cannot say which way is up, so the flags do. */
function displayFlags() {
  const leaning = view.vertical ? ` --vertical=${view.vertical}` : "";
  const flags = `--camera-path=${FILE_NAME} --up=${view.up}${leaning}`;
  if (element("path-flags").textContent !== flags) element("path-flags").textContent = flags;
}

export function attachPath() {
  for (const [id, action] of Object.entries({ add, remove, save, "play-path": playOrStop })) {
    element(id).onclick = action;
  }
  bindKey("v", () => element("path").hidden || add());
  onCameraChange(() => {
    // The user has taken the camera over.
    if (pendingStep && !isStepping) stop();
    displayFlags();
  });
  displayFlags();
  display();
}
