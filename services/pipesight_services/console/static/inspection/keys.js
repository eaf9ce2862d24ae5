// The keyboard. One table gives both the keys and their help.

import { session } from "../api.js";
import { dialog, h, isTaken } from "../dom.js";
import { queueAddress } from "../queue/view.js";
import { describePipe } from "./details.js";
import { chooseDownload } from "./downloads.js";
import { FIELDS } from "./fields.js";
import { signOff } from "./sign-off.js";
import { showTrail } from "./trail.js";

const NAMES = { " ": "Space", arrowdown: "↓", arrowup: "↑", arrowleft: "←", arrowright: "→" };

/** Gives the function that shows the help. */
export function listenToKeys(survey, actions, stage, editor, signal) {
  const nudge = (by) => (event) => survey.seek(survey.playhead + (event.shiftKey ? by / 10 : by));
  const moving = [
    [["j", "arrowdown"], "Next step", () => survey.move(1)],
    [["k", "arrowup"], "Previous step", () => survey.move(-1)],
    [["arrowleft"], "A second back; with Shift a tenth", nudge(-1)],
    [["arrowright"], "A second on; with Shift a tenth", nudge(1)],
  ];
  const viewing = [
    [[" "], "Play this step, or pause", stage.playStep],
    [["p"], "Play on from here, or pause", stage.playOn],
    [["t"], "Next coding standard", () => actions.nextStandard()],
    [["x"], "Download", () => chooseDownload(survey, actions.say)],
    [["h"], "History", () => showTrail(survey)],
    [["q"], "Back to the queue", () => (location.hash = queueAddress)],
    [["?"], "These keys", help],
  ];
  const editing = [
    [["a"], "Accept, or acknowledge a gap", () => actions.accept()],
    [["r"], "Reject", () => actions.reject()],
    [["c"], "Code", () => actions.chooseCode()],
    [["l"], "Class", () => actions.chooseLabel()],
    ...Object.entries(FIELDS).map(([name, { key, title }]) => [
      [key.toLowerCase()],
      title,
      () => editor.focus(name),
    ]),
    [["b"], "Draw the box", stage.drawBox],
    [["n"], "Add a defect at the playhead", () => actions.add()],
    [["i"], "The pipe's details", () => describePipe(survey, actions)],
    [["u"], "Undo; also Ctrl+Z", () => actions.undo()],
  ];
  const signing = session.may_write ? [[["f"], "Sign off, or reopen", () => signOff(survey, actions)]] : [];

  function help() {
    const line = ([keys, text]) =>
      h(
        "p",
        h(
          "span",
          keys.map((key) => h("kbd", NAMES[key] ?? key.toUpperCase())),
        ),
        text,
      );
    const groups = [[...moving, ...viewing], session.may_write && [...editing, ...signing]];
    dialog(
      "Keys",
      h(
        ".keys",
        groups.map((group) => group && h("div", group.map(line))),
      ),
    ).classList.add("wide");
  }

  function onKey(event) {
    const held = event.ctrlKey || event.metaKey;
    const key = held ? event.key === "z" && "u" : event.key.toLowerCase();
    const pressesButton = key === " " && event.target.matches("button:focus-visible");
    if (isTaken(event) || pressesButton) return;
    const binding = [...moving, ...viewing, ...editing, ...signing].find(([keys]) => keys.includes(key));
    if (!binding) return;
    event.preventDefault();
    if (event.repeat && !moving.includes(binding)) return; // A key that is held down must not accept what nobody saw.
    if (!editing.includes(binding)) return binding[2](event);
    if (!session.may_write) return;
    if (!survey.editable) return actions.say("This survey is signed off. Press F to reopen it.");
    // The key is meant for the new defect, and must not change the step that is still chosen.
    if (survey.unsaved.some(({ edit }) => edit.add))
      return actions.say("Wait until the defect has been added.");
    binding[2](event);
  }

  addEventListener("keydown", onKey, { signal });
  // After a click the keys must go on working, and not press that control again.
  addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur(), {
    signal,
    capture: true,
  });
  addEventListener("change", (event) => event.target.matches("select") && event.target.blur(), { signal });
  return help;
}
