// The video from end to end: the localizer's score, the findings and the gaps.

import { fill, h, percent } from "../dom.js";
import { clock, seconds } from "../wording.js";
import { marker, scrub, ticks } from "./axis.js";
import { followSteps } from "./steps.js";

const SPACINGS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];
const COLUMNS = 1500;

export function timeline(survey) {
  const [ground, markers, playhead] = [h(".ground"), h(".markers"), h(".playhead")];
  const lane = h(".lane", ground, markers, playhead);
  const share = (time) => time / survey.duration;

  function drawGround() {
    const { score_tracks, coverage } = survey.inspection;
    const outside = coverage.outside_pipe.map(({ start, end }) =>
      h(".outside", {
        title: "Outside the pipe",
        style: { left: percent(share(seconds(start))), width: percent(share(seconds(end) - seconds(start))) },
      }),
    );
    const outline = score_tracks.map((track) => scorePath(track, share)).join("");
    const score = h(
      "svg.score",
      { viewBox: `0 0 ${COLUMNS} 1`, preserveAspectRatio: "none" },
      h("path", { d: outline }),
    );
    fill(ground, outside, score, ticks(0, survey.duration, SPACINGS, clock));
  }

  const placed = (step) => ({
    ...step,
    from: share(step.start),
    to: share(step.end),
    at: share(step.gap ? (step.start + step.end) / 2 : step.time),
    height: 0.2,
  });
  followSteps(survey, markers, () => survey.steps.map(placed), marker);
  scrub(lane, (fraction) => survey.seek(fraction * survey.duration));
  survey.on("playhead", () => (playhead.style.left = percent(share(survey.playhead))));
  survey.on("new-run", drawGround);
  drawGround();
  return h("section.track.timeline", h("h2", "Video", h("span.quiet", "score by time")), lane);
}

/** Each column has its highest score, so that no peak is lost in a long video. */
function scorePath({ start, end, scores }, share) {
  const [from, to] = [start, end].map((time) => COLUMNS * share(seconds(time)));
  const highest = new Map();
  scores.forEach((score, index) => {
    const column = Math.round(from + ((index + 0.5) / scores.length) * (to - from));
    highest.set(column, Math.max(score, highest.get(column) ?? 0));
  });
  return `M${from} 1${[...highest].map(([x, score]) => `L${x} ${(1 - score).toFixed(2)}`).join("")}L${to} 1z`;
}
