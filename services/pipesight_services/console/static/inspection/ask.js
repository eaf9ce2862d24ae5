// A form that makes one edit. It stays open, with the cause, if that is refused.

import { dialog, h } from "../dom.js";
import { sentence } from "../failure.js";

export function ask(actions, title, content, verb, editOf) {
  const [problem, confirm] = [h("p.problem", { role: "alert" }), h("button.primary", verb)];
  const form = h("form", content, problem, confirm);
  const element = dialog(title, form);
  confirm.focus();
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    problem.textContent = actions.outbox.stopped ? "Waiting for earlier edits to be saved." : "";
    try {
      await actions.outbox.save(editOf());
      element.close();
    } catch (error) {
      if (!element.open) actions.say(`Not saved. ${sentence(error)}`, true);
      problem.textContent = sentence(error);
      confirm.disabled = false;
    }
  });
}
