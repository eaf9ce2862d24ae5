// The list of steps: each observation and each gap.

import { fill, h, icon, keyed, meter } from "../dom.js";
import { capital, clock, codeName, gapReason, joined, place } from "../wording.js";

const MOST_WITH_SIGNS = 80;

export const statusOf = ({ gap, status }) =>
  status === "pending" ? "To review" : gap ? "Acknowledged" : capital(status);

export const nameOf = ({ gap, observation }) =>
  gap ? `Not seen: ${gapReason(gap)}` : capital(observation.label);

export const endsOf = ({ gap, observation }) =>
  gap ? [gap.start_distance, gap.end_distance] : [observation.distance, observation.end_distance];

/** Draws an element for each of `items()`, and marks that of the chosen step. */
export function followSteps(survey, container, items, build, onChosen = () => {}) {
  const clickable = (item) => {
    const element = build(item);
    element.addEventListener("click", () =>
      survey.select(survey.steps.find((step) => step.key === item.key)),
    );
    return element;
  };
  const same = (a, b) => Object.keys(a).every((name) => a[name] === b[name]);
  const draw = keyed(container, (item) => item.key, clickable, same);
  let [elementOf, marked] = [() => {}, null];
  const mark = () => {
    marked?.removeAttribute("aria-current");
    marked = elementOf(survey.selected);
    marked?.setAttribute("aria-current", "true");
  };
  survey.on("change", () => {
    container.classList.toggle("dense", survey.steps.length > MOST_WITH_SIGNS);
    elementOf = draw(items());
    mark();
  });
  survey.on("select", () => {
    mark();
    if (marked) onChosen(marked);
  });
}

export function stepList(survey) {
  const [head, list] = [h("header"), h("ol")];
  const items = () => {
    const untyped = new Set([...survey.typed.values()].filter((one) => one.problem).map((one) => one.step));
    return survey.steps.map((step) => ({ ...step, troubled: untyped.has(step.key) }));
  };
  followSteps(survey, list, items, item, (element) => element.scrollIntoView({ block: "nearest" }));
  survey.on("change", () => {
    const [all, done] = [survey.steps.length, survey.steps.length - survey.open.length];
    fill(
      head,
      h("h2", "Findings and gaps"),
      h("span.quiet", `${done} of ${all}`),
      meter(all ? done / all : 1),
    );
  });
  const blind = survey.inspection.bundle?.not_looked_for.join(", ");
  const limits = blind && h("footer.quiet", `The models do not look for ${blind}.`);
  return h("nav.steps", { "aria-label": "Findings and gaps" }, head, list, limits);
}

function item(step) {
  const { observation, status } = step;
  const detail = joined(
    place(...endsOf(step)),
    observation?.codes.map(codeName).join(" "),
    observation?.added && "added",
  );
  return h(
    `li.${status}${step.gap ? ".gap" : ""}`,
    { title: statusOf(step) },
    icon(status),
    h("span.name.clip", nameOf(step)),
    h("span.quiet", clock(step.time)),
    h(
      "span.detail.quiet.clip",
      step.troubled ? h("span.problem", icon("warning"), "Typing not saved") : detail || "no distance",
    ),
    h("span.unseen-text", statusOf(step)),
  );
}
