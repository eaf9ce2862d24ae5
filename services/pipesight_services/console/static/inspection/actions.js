// What a reviewer can do to a survey.

import { sentence } from "../failure.js";
import { capital, clock, codeName, duration } from "../wording.js";
import { withEntry } from "./fields.js";
import { pick } from "./picker.js";

export const STANDARDS = {
  STANDARD_EN_13508_2: "EN 13508-2",
  STANDARD_PACP: "PACP",
  STANDARD_CJJ_181: "CJJ 181",
};

export class Actions {
  /** The step that the latest undo went to. A reviewer who has moved on since is left there. */
  #undone;

  constructor(survey, outbox, say) {
    Object.assign(this, { survey, outbox, say });
  }

  /** Shows a refusal, and then gives nothing. */
  save(edit) {
    return this.outbox.save(edit).catch((error) => this.say(`Not saved. ${sentence(error)}`, true));
  }

  change(values, step = this.survey.step) {
    return this.save(changeOf(step, values));
  }

  accept() {
    const { step } = this.survey;
    if (step?.gap && step.status === "pending") this.save({ acknowledge_gap: step.index });
    if (step?.observation && step.status !== "accepted") this.change({ decision: "DECISION_ACCEPTED" });
    this.survey.select(this.survey.nextOpen());
  }

  reject() {
    const { step } = this.survey;
    if (!step?.observation) return;
    if (step.status !== "rejected") this.change({ decision: "DECISION_REJECTED" });
    this.survey.select(this.survey.nextOpen());
  }

  async undo() {
    const { selected } = this.survey;
    const { entry } = (await this.save({ undo: 0 })) ?? {};
    if (!entry) return;
    if (entry.pipe_after) return this.say("Undid your edit to the pipe's details.");
    const { id, label } = entry.before ?? {};
    const isIt = (step) => (entry.gap ? step.gap?.start === entry.gap.start : step.key === id);
    const stayed = this.survey.selected === selected || this.survey.selected === this.#undone;
    if (stayed) this.survey.select(this.survey.steps.find(isIt));
    this.#undone = stayed && this.survey.selected;
    this.say(`Undid your edit to the ${entry.gap ? "gap" : label}.`);
  }

  /** In the reviewer's standard, the most general first. */
  suggestions({ label }) {
    const key = label.toLowerCase().replace(/[\s_-]+/g, " ");
    const codes = this.survey.tables.labels.find((one) => one.label === key)?.codes ?? [];
    return codes.filter((code) => code.standard === this.survey.standard);
  }

  setCode(code, step = this.survey.step) {
    this.change({ codes: withEntry(step.observation.codes, this.survey.standard, code) }, step);
  }

  chooseCode() {
    const { step, standard, tables } = this.survey;
    if (!step?.observation) return;
    const option = (note) => (code) => ({
      name: codeName(code),
      detail: code.description,
      note,
      value: code,
    });
    const suggested = this.suggestions(step.observation).map(option("suggested"));
    const others = tables.codes.filter((code) => code.standard === standard).map(option(""));
    const options = [
      ...suggested,
      ...others.filter((one) => !suggested.some(({ name }) => name === one.name)),
    ];
    options.splice(suggested.length, 0, { name: "No code", value: null });
    pick(`${STANDARDS[standard]} code`, options, (code) => this.setCode(code, step));
  }

  chooseLabel() {
    const { step } = this.survey;
    if (step?.observation) this.#pickLabel("What it is", (label) => this.change({ label }, step));
  }

  add() {
    const time = Math.min(this.survey.playhead, this.survey.duration - 0.002);
    this.survey.emit("hold");
    this.#pickLabel(`Add a defect at ${clock(time)}`, async (label) => {
      this.say(`Adding the ${label}…`);
      const { observation } = (await this.save({ add: { label, key_time: duration(time) } })) ?? {};
      if (!observation) return;
      this.survey.select(this.survey.steps.find((step) => step.key === observation.id));
      this.say(`Added the ${label}. Press B to draw its box.`);
    });
  }

  setStandard(standard) {
    localStorage.standard = this.survey.standard = standard;
    this.survey.emit("change");
  }

  nextStandard() {
    const all = Object.keys(STANDARDS);
    this.setStandard(all[(all.indexOf(this.survey.standard) + 1) % all.length]);
  }

  #pickLabel(title, onPick) {
    const { tables, inspection } = this.survey;
    const labels = new Set([...(inspection.bundle?.labels ?? []), ...tables.labels.map((one) => one.label)]);
    const options = [...labels].sort().map((label) => ({ name: capital(label), value: label }));
    pick(title, options, onPick, (text) => ({ name: text, note: "a class of your own", value: text }));
  }
}

export const changeOf = (step, values) => ({
  change: { observation: { id: step.key, ...values }, fields: Object.keys(values) },
});
