// The typed fields of the chosen observation. What was typed stays until the server has it.

import { h } from "../dom.js";
import { sentence } from "../failure.js";
import { clock } from "../wording.js";
import { changeOf } from "./actions.js";
import { FIELDS, TOP_GRADES } from "./fields.js";

export function inputs(survey, actions) {
  return Object.entries(FIELDS).map(([name, field]) => {
    const input = h(name === "remark" ? "textarea" : "input", {
      name,
      autocomplete: "off",
      placeholder: field.hint,
    });
    const problem = h("span.problem", { role: "alert" });
    const label = h(`label.field.${name}`, h("span", field.title, h("kbd", field.key)), input, problem);
    let step;
    const slot = () => `${step.key}\n${name}`;
    const saved = () => field.show(step.observation[name] ?? undefined, undefined, survey.standard);

    function draw() {
      if (survey.step?.key !== step?.key && document.activeElement === input) input.blur();
      step = survey.step;
      if (!step?.observation) return;
      const typed = survey.typed.get(slot());
      const text = typed?.text ?? saved();
      if (input.value !== text) input.value = text;
      input.ariaInvalid = Boolean(typed?.problem);
      input.readOnly = !survey.editable;
      problem.textContent = typed?.problem ?? "";
      if (name !== "grades") return;
      input.disabled = !TOP_GRADES[survey.standard];
      input.placeholder = input.disabled ? "not in EN" : `1 to ${TOP_GRADES[survey.standard]}`;
    }

    /** Gives whether the text could be read. */
    function commit() {
      const [key, typed, { time }] = [slot(), survey.typed.get(slot()), step];
      if (!typed || typed.sent) return true;
      const settle = (error) => {
        if (survey.typed.get(key) !== typed) return;
        if (error) Object.assign(typed, { problem: sentence(error), sent: false });
        else survey.typed.delete(key);
        if (error && key !== slot())
          actions.say(`${field.title} at ${clock(time)} was not saved. ${sentence(error)}`, true);
        survey.emit("change");
      };
      try {
        const value = field.read(typed.text.trim(), step, survey.standard);
        Object.assign(typed, { sent: true, problem: "" });
        if (typed.text === saved()) settle();
        else actions.outbox.save(changeOf(step, { [name]: value })).then(() => settle(), settle);
        return true;
      } catch (error) {
        settle(error);
        return false;
      }
    }

    input.addEventListener("input", () => survey.typed.set(slot(), { step: step.key, text: input.value }));
    input.addEventListener("blur", commit);
    input.addEventListener("keydown", (event) => {
      if (event.isComposing || event.shiftKey || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      if (event.key === "Escape" && !survey.typed.get(slot())?.sent) survey.typed.delete(slot());
      if (commit()) input.blur();
      survey.emit("change");
    });
    survey.on("change select", draw);
    return label;
  });
}
