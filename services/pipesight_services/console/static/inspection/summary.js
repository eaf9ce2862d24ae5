// The bar above the picture: how much was seen, what it adds up to, and what can be done with the whole survey.

import { session } from "../api.js";
import { button, fill, h, icon } from "../dom.js";
import { counted, ratings, unseenPercent, when } from "../wording.js";
import { describePipe } from "./details.js";
import { chooseDownload } from "./downloads.js";
import { signOff } from "./sign-off.js";
import { showTrail } from "./trail.js";

export function summary(survey, actions, help) {
  const [facts, saving] = [h(".facts"), h("span.quiet", { role: "status" })];
  const undo = button("Undo", "U", () => actions.undo(), ".plain");
  const details = button("Details", "I", () => describePipe(survey, actions), ".plain");
  const sign = button("Sign off", "F", () => signOff(survey, actions));

  survey.on("change", () => {
    const { inspection, unsaved, open } = survey;
    const { review, condition, video, coverage } = inspection;
    const [signed, unseen] = [review.sign_off, unseenPercent(inspection)];
    const seen = coverage.seen_fraction ? `${unseen}% not seen` : "Nothing could be seen: not inspected";
    fill(
      facts,
      signed
        ? h(
            "span.tag.accepted",
            { title: when(signed.time) },
            icon("accepted"),
            h("span.clip", `Signed off by ${signed.reviewer}`),
          )
        : h("span.tag", "Provisional"),
      unseen ? h("span.caution", icon("warning"), seen) : h("span", "Whole video seen"),
      h("span", counted(condition.defect_count, "defect")),
      ratings(inspection) && h("span", ratings(inspection)),
      inspection.sensitivity === "SENSITIVITY_LOW" &&
        h("span.caution", { title: "It misses more defects" }, "Low sensitivity"),
      video.simulated && h("span.quiet", "Simulated footage"),
    );
    const failing = actions.outbox.stopped || [...survey.typed.values()].some((one) => one.problem);
    saving.textContent = failing ? "Not saved" : unsaved.length ? "Saving…" : "Saved";
    saving.className = failing ? "problem" : "quiet";
    undo.hidden = details.hidden = saving.hidden = !survey.editable;
    sign.firstChild.data = signed ? "Reopen" : "Sign off";
    sign.classList.toggle("primary", !signed && !open.length);
  });

  return h(
    ".toolbar.summary",
    facts,
    session.may_write && [saving, undo, details],
    button("History", "H", () => showTrail(survey), ".plain"),
    button("Keys", "?", help, ".plain"),
    button([icon("down"), "Download"], "X", () => chooseDownload(survey, actions.say)),
    session.may_write && sign,
  );
}
