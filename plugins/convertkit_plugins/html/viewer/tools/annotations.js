// Numbered marks on the scene, and a bar that shows the text of one. Only pages with annotations
// include this module. Their text is never read as HTML.

import { onCameraChange, project, setPivot, takeShot } from "../camera/camera.js";
import { bindKey } from "../input/keys.js";
import { element, settings } from "../page.js";

const { annotations } = settings;
/** The annotation whose text is shown, or the count of them for none. */
let open = annotations.length;

const marks = annotations.map(({ title }, index) => {
  const mark = element("marks").appendChild(document.createElement("button"));
  mark.textContent = String(index + 1);
  mark.title = title;
  mark.onclick = () => show(index === open ? annotations.length : index);
  return mark;
});

/** @param {number} index */
function show(index) {
  open = (index + annotations.length + 1) % (annotations.length + 1);
  const annotation = annotations[open];
  element("note-title").textContent = annotation
    ? `${open + 1}. ${annotation.title}`
    : `Notes: ${annotations.length}`;
  element("note-text").textContent = annotation?.text ?? "";
  for (const [i, mark] of marks.entries()) mark.setAttribute("aria-expanded", String(i === open));
  if (annotation?.shot) takeShot(annotation.shot);
  else if (annotation) setPivot(annotation.position);
}

function placeMarks() {
  marks.forEach((mark, index) => {
    const [x, y] = project(annotations[index].position) ?? [-1, -1];
    mark.hidden = x < 0 || y < 0 || x > innerWidth || y > innerHeight;
    mark.style.translate = `${x}px ${y}px`;
  });
}

for (const [id, key, step] of /** @type {const} */ ([
  ["note-back", "[", -1],
  ["note-on", "]", 1],
])) {
  element(id).onclick = () => show(open + step);
  bindKey(key, element(id).click.bind(element(id)));
}
onCameraChange(placeMarks);
placeMarks();
show(open);
