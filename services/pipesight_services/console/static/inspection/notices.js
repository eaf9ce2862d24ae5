// Says what has not been saved, and why.

import { button, fill, h, icon } from "../dom.js";
import { sentence, signInLink } from "../failure.js";
import { capital, clock, counted, seconds } from "../wording.js";
import { describe } from "./fields.js";

export function notices(survey, outbox) {
  const stopped = h(".notice.bad", { role: "alert", hidden: true });
  const passing = h(".notice", { role: "status", hidden: true });
  let [shown, timer] = [null, 0];

  function say(text, bad = false) {
    clearTimeout(timer);
    passing.hidden = false;
    passing.classList.toggle("bad", bad);
    fill(
      passing,
      bad && icon("warning"),
      h("span", text),
      button("Dismiss", "", () => (passing.hidden = true), ".plain"),
    );
    if (!bad) timer = setTimeout(() => (passing.hidden = true), 5000);
  }

  function failure(error) {
    return [
      h("span", `${counted(survey.unsaved.length, "edit")} not saved yet. ${sentence(error)}`),
      signInLink(error),
      button("Try again", "", () => outbox.retry()),
      !error.mayPass && button("Give this edit up", "", () => outbox.giveUpFirst()),
    ];
  }

  function conflict({ edit: { change }, conflict: { theirs } }) {
    const mine = `Yours: ${describe(change.observation, change.fields)}.`;
    if (!theirs) {
      return [
        h("span", `That observation is no longer in the survey. ${mine}`),
        button("Dismiss", "", () => outbox.giveUpFirst()),
      ];
    }
    const what = `${capital(theirs.label)} at ${clock(seconds(theirs.key_time))}`;
    const fields = [...new Set(["decision", ...change.fields])];
    return [
      h(
        "span",
        h("strong", `${what} was changed by someone else. `),
        `Theirs: ${describe(theirs, fields)}. ${mine}`,
      ),
      button("Keep mine", "", () => outbox.retry()),
      button("Keep theirs", "", () => outbox.giveUpFirst()),
    ];
  }

  survey.on("change", () => {
    const stop = outbox.stopped;
    // It stays up while a retry is on its way.
    if (!stop && shown?.error && survey.unsaved[0] === shown.first) return;
    stopped.hidden = !stop;
    if (stop) fill(stopped, icon("warning"), stop.error ? failure(stop.error) : conflict(stop.conflict));
    shown = stop && { ...stop, first: survey.unsaved[0] };
  });
  survey.on("caught-up", () => {
    if (!survey.unsaved[0].conflict) say("Someone else is reviewing this too. Their edits are now shown.");
  });
  survey.on("new-run", () => say("The video has been analysed again. Its new findings are now shown."));
  return { element: h(".notices", stopped, passing), say };
}
