// Signing a survey off, and reopening it.

import { session } from "../api.js";
import { h } from "../dom.js";
import { counted, joined, unseenPercent, when } from "../wording.js";
import { ask } from "./ask.js";

export function signOff(survey, actions) {
  const { sign_off: signed } = survey.inspection.review;
  if (signed) {
    const text = h(
      "p",
      `${signed.reviewer} signed it off on ${when(signed.time)}. Reopening makes it provisional again.`,
    );
    return ask(actions, "Reopen the survey", text, "Reopen", () => ({ reopen: true }));
  }
  const troubled = [...survey.typed.values()]
    .filter((one) => !one.sent)
    .map((one) => survey.steps.find((step) => step.key === one.step));
  if (survey.open.length || troubled.some(Boolean)) {
    survey.select(survey.nextOpen() ?? troubled.find(Boolean));
    const cause = survey.open.length
      ? `${counted(survey.open.length, "step")} to review first`
      : "something typed here was not saved";
    return actions.say(`It cannot be signed off yet: ${cause}.`);
  }
  const count = (status) => survey.steps.filter((step) => step.observation && step.status === status).length;
  const unseen = unseenPercent(survey.inspection);
  const name = h("input", {
    name: "reviewer",
    required: true,
    maxlength: 256,
    value: localStorage.reviewer || session.label,
  });
  const certificate = h("input", { name: "certificate", maxlength: 256, value: localStorage.certificate });
  const content = [
    h(
      "p",
      joined(
        `${count("accepted")} accepted`,
        `${count("rejected")} rejected`,
        unseen && `${unseen}% not seen`,
      ),
    ),
    h("label", "Reviewer", name),
    h("label", "Certificate number, which PACP asks for", certificate),
  ];
  ask(actions, "Sign the survey off", content, "Sign off", () => {
    Object.assign(localStorage, { reviewer: name.value.trim(), certificate: certificate.value.trim() });
    return { sign_off: { certificate: localStorage.certificate } };
  });
  (name.value ? certificate : name).focus();
}
