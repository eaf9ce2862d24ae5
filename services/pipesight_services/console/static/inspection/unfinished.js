// An inspection that has no result.

import { call, session } from "../api.js";
import { button, h, state } from "../dom.js";
import { sentence } from "../failure.js";
import { analysis } from "../queue/row.js";
import { queueAddress } from "../queue/view.js";
import { stateOf } from "../wording.js";

export const hasEnded = (inspection) => ["failed", "cancelled"].includes(stateOf(inspection));

export function unfinished(inspection, reload) {
  const { name, error, progress, run, upload } = inspection;
  const problem = h("p.problem", { role: "alert" });
  const act = (method, then) =>
    call(method, { name }).then(then, (refusal) => (problem.textContent = sentence(refusal)));
  const remove = () =>
    confirm("Delete this inspection, with its video and any review?") &&
    act("DeleteInspection", () => (location.hash = queueAddress));
  const hasVideo = upload.received_bytes === upload.size_bytes && !upload.remove_time;
  const buttons = hasEnded(inspection)
    ? [
        hasVideo && button("Analyse again", "", () => act("ReanalyzeInspection", reload)),
        button("Delete", "", remove),
      ]
    : [button("Cancel it", "", () => act("CancelInspection", reload))];
  const cause = error || progress?.waiting_for;
  const ended = run > 1 ? "The new analysis gave no result" : "This pipe has not been inspected";
  return state(
    hasEnded(inspection) ? ended : "There is no result yet",
    h("p", analysis(inspection)),
    cause && h("p", sentence({ message: cause })),
    run > 1 && h("p.quiet", "Any review is kept, and comes back when an analysis succeeds."),
    stateOf(inspection) === "uploading" &&
      h("p.quiet", "If its upload has stopped, drop the same file on the queue to resume it."),
    session.may_write && h("p", buttons),
    problem,
  );
}
