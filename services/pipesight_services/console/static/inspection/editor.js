// The panel of the chosen step: what it is, what the model said, and the reviewer's decision.

import { button, choice, fill, h, icon } from "../dom.js";
import { capital, clock, codeName, gapReason, hours, joined, place, seconds } from "../wording.js";
import { STANDARDS } from "./actions.js";
import { inputs } from "./inputs.js";
import { statusOf } from "./steps.js";

const QUICK_CODES = 6;

export function editor(survey, actions, stage) {
  const [head, coding, tail] = [h(".head"), h(".coding"), h(".tail")];
  const form = h(".form", coding, inputs(survey, actions));
  const element = h("aside.editor", { "aria-label": "The chosen step" }, head, form, tail);
  let drawn;

  function draw() {
    const { step, editable, standard } = survey;
    const content = JSON.stringify([step, editable, standard]);
    if (content === drawn) return; // Or a button would vanish under a click, when a save comes back.
    drawn = content;
    element.classList.toggle("locked", !editable);
    form.hidden = !step?.observation;
    fill(tail);
    if (!step)
      fill(
        head,
        h("h2", "No findings"),
        h("p.quiet", "The models raised nothing. That does not prove the pipe sound."),
      );
    else if (step.gap) drawGap(step, editable);
    else drawObservation(step, editable);
  }

  function title(text, step) {
    return [
      h("h2", h("span.clip", text), h(`span.tag.${step.status}`, icon(step.status), statusOf(step))),
      h("p.quiet", `${clock(step.start)} to ${clock(step.end)}`),
    ];
  }

  function drawGap(step, editable) {
    const hidden = place(step.gap.start_distance, step.gap.end_distance);
    fill(
      head,
      title("Not seen", step),
      editable &&
        step.status === "pending" &&
        h(
          ".decide",
          button("Acknowledge", "A", () => actions.accept(), ".primary"),
        ),
      h(
        "p",
        `${capital(gapReason(step.gap))}. Nothing is known about the pipe ${hidden ? `at ${hidden}` : "in this stretch"}.`,
      ),
      h("p.quiet", "Acknowledging it does not make it clean: the report and the exports still list it."),
    );
  }

  function drawObservation(step, editable) {
    const { observation } = step;
    const decide = [
      button([icon("accepted"), "Accept"], "A", () => actions.accept(), ".primary"),
      button([icon("rejected"), "Reject"], "R", () => actions.reject()),
    ];
    fill(head, title(capital(observation.label), step), editable && h(".decide", decide));
    const chosen = observation.codes.find((code) => code.standard === survey.standard);
    const others = observation.codes
      .filter((code) => code !== chosen)
      .map((code) => `${STANDARDS[code.standard]} ${codeName(code)}`);
    const text = chosen
      ? [h("strong", codeName(chosen)), h("span.clip", chosen.description)]
      : h("span.quiet", "No code chosen");
    const chip = (code) =>
      h(
        "button.chip",
        { type: "button", title: code.description, onclick: () => actions.setCode(code) },
        codeName(code),
      );
    const standard = choice("Standard", STANDARDS, survey.standard, (value) => actions.setStandard(value));
    fill(
      coding,
      h("p.caption", "Code", h("kbd", "C"), standard),
      editable ? button(text, "", () => actions.chooseCode(), ".code") : h("p.code", text),
      editable && h("p.chips", actions.suggestions(observation).slice(0, QUICK_CODES).map(chip)),
      others.length && h("p.quiet", `Also ${others.join(", ")}`),
    );
    fill(
      tail,
      editable &&
        h(
          ".decide",
          button("Change class", "L", () => actions.chooseLabel()),
          button("Draw box", "B", () => stage.drawBox()),
        ),
      h("p.quiet.origin", origin(observation, survey.findingOf(observation))),
    );
  }

  survey.on("change select", draw);
  const focus = (name) => survey.step?.observation && form.querySelector(`[name=${name}]:enabled`)?.select();
  return { element, focus };
}

function origin(observation, finding) {
  if (observation.added) return "Added by a reviewer.";
  if (!finding) return "Reviewed after an earlier analysis. The latest did not find it again.";
  const said = joined(
    `${finding.label}, confidence ${finding.confidence.toFixed(2)}`,
    place(finding.distance, finding.end_distance),
    finding.clock && `${hours(finding.clock)} o’clock`,
    finding.sightings.length > 1 &&
      `seen at ${finding.sightings.map((one) => clock(seconds(one.key_time))).join(", ")}`,
  );
  return `The model said: ${said}.`;
}
