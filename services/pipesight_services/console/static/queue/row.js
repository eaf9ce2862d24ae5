// One inspection in the queue.

import { h, icon, meter } from "../dom.js";
import {
  clock,
  joined,
  manholes,
  ratings,
  seconds,
  stateOf,
  titleOf,
  unseenPercent,
  when,
} from "../wording.js";

export const header = () =>
  h(
    "tr",
    ["Pipe", "Manholes", "Analysis"].map((text) => h("th", text)),
    ["Video", "Unseen", "Defects"].map((text) => h("th.figure", text)),
    ["Condition", "Review", "Added"].map((text) => h("th", text)),
  );

export function row(inspection) {
  const title = titleOf(inspection);
  const detail = joined(inspection.reference, inspection.source !== title && inspection.source);
  const link = h("a", { href: `#/${inspection.name}` }, title);
  return h(
    "tr",
    {
      "data-name": inspection.name,
      onclick: (event) => event.target !== link && !String(getSelection()) && link.click(),
    },
    h("td", { title: inspection.source }, link, h("span.quiet", detail)),
    h("td", manholes(inspection)),
    h("td", analysis(inspection)),
    stateOf(inspection) === "succeeded" ? result(inspection) : noResult(inspection),
    h("td.quiet", when(inspection.create_time)),
  );
}

export function analysis(inspection) {
  const { upload, progress } = inspection;
  const going = (text, fraction) => [meter(fraction), `${text} ${Math.floor(100 * fraction)}%`];
  return {
    uploading: () => going("Uploading", upload.received_bytes / upload.size_bytes),
    queued: () => "Queued",
    running: () => going("Analysing", progress.fraction),
    succeeded: () => h("span.quiet", "Done"),
    failed: () => h("span.problem", icon("warning"), "Failed"),
    cancelled: () => "Cancelled",
  }[stateOf(inspection)]();
}

function noResult(inspection) {
  const cause = inspection.error || inspection.progress?.waiting_for;
  const text = cause ? `Not inspected: ${cause}` : "Not inspected yet";
  return h("td.quiet", { colspan: 5, title: text }, text);
}

function result(inspection) {
  const unseen = unseenPercent(inspection);
  return [
    h("td.figure", clock(seconds(inspection.video.duration))),
    h(
      "td.figure",
      unseen ? h("span.caution", unseen > 10 && icon("warning"), `${unseen}%`) : h("span.quiet", "0%"),
    ),
    h("td.figure", String(inspection.condition?.defect_count ?? inspection.finding_count)),
    h("td", ratings(inspection)),
    h("td", inspection.review && progress(inspection.review)),
  ];
}

function progress(review) {
  if (review.sign_off)
    return h("span.good", { title: review.sign_off.reviewer }, icon("accepted"), "Signed off");
  const done = review.decided_count + review.acknowledged_gaps.length;
  const steps = review.observation_count + review.gaps.length;
  return [meter(steps ? done / steps : 1), done === steps ? "To sign off" : `${done} of ${steps}`];
}
