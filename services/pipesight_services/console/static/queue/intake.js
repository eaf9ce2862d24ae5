// The ways to hand videos in: two buttons, and dropping them anywhere on the queue.

import { button, choice, h, icon } from "../dom.js";
import { SUFFIXES, fromDrop, fromInput } from "./picked.js";
import { addUploads } from "./uploads.js";

const UNIT_CHOICES = {
  "": "Counter: as on screen",
  DISTANCE_UNIT_METERS: "Counter: metres",
  DISTANCE_UNIT_FEET: "Counter: feet",
};
// Kept, since an upload resumes only with the unit that it began with.
const unit = () => localStorage.unit ?? "";

export function intake(area, signal) {
  const chooser = (attributes) => {
    const input = h("input", { type: "file", multiple: true, hidden: true, ...attributes });
    input.addEventListener("change", () => {
      addUploads(fromInput(input), unit());
      input.value = "";
    });
    return input;
  };
  const [files, folder] = [chooser({ accept: `${SUFFIXES},video/*` }), chooser({ webkitdirectory: true })];

  const onDrag = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    area.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") fromDrop(event.dataTransfer).then((found) => addUploads(found, unit()));
  };
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag, { signal });

  return [
    choice("The distance counter's unit, for new uploads", UNIT_CHOICES, unit(), (value) => {
      localStorage.unit = value;
    }),
    button("Upload a folder", "", () => folder.click()),
    button([icon("up"), "Upload videos"], "", () => files.click(), ".primary"),
    files,
    folder,
  ];
}
