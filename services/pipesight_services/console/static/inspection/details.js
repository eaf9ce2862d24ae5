// Correcting the pipe's details.

import { choice, h } from "../dom.js";
import { ask } from "./ask.js";

const TEXT = { maxlength: 256 };
const IMPORTANCE = { type: "number", min: 0, max: 10 };
const DETAILS = {
  id: ["Pipe", TEXT],
  material: ["Material", TEXT],
  upstream_manhole: ["Upstream manhole", TEXT],
  downstream_manhole: ["Downstream manhole", TEXT],
  diameter_mm: ["Diameter in mm", { type: "number", min: 1, max: 20000 }],
  length_m: ["Length in m", { type: "number", min: 0.1, step: "any" }],
  district_importance: ["CJJ 181's K", IMPORTANCE],
  soil_importance: ["CJJ 181's T", IMPORTANCE],
};
const DIRECTIONS = {
  DIRECTION_UNSPECIFIED: "Unknown",
  DIRECTION_DOWNSTREAM: "Downstream",
  DIRECTION_UPSTREAM: "Upstream",
};

export function describePipe(survey, actions) {
  const { pipe = {} } = survey.inspection;
  const labels = Object.entries(DETAILS).map(([name, [title, limits]]) =>
    h("label", title, h("input", { name, value: pipe[name], autocomplete: "off", ...limits })),
  );
  const inputs = labels.map((label) => label.lastChild);
  const direction = choice("Direction", DIRECTIONS, pipe.direction, () => {});
  const content = h(".details", labels, h("label", "The camera travelled", direction));
  ask(actions, "The pipe's details", content, "Save", () => {
    const given = inputs
      .filter(({ value }) => value.trim())
      .map((input) => [input.name, input.type === "number" ? input.valueAsNumber : input.value.trim()]);
    return { pipe: { ...Object.fromEntries(given), direction: direction.value } };
  });
  inputs[0].select();
}

export function pipeChanges(before, after) {
  const shown = (name) => (name === "direction" ? DIRECTIONS[after.direction] : after[name]);
  return [...Object.keys(DETAILS), "direction"]
    .filter((name) => before[name] !== after[name])
    .map((name) => `${DETAILS[name]?.[0] ?? "Direction"} “${shown(name) ?? ""}”`)
    .join(", ");
}
