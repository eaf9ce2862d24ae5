// The pipe by distance, from the side: the crown is at the top. What was not seen or not reached is hatched.

import { fill, h, percent } from "../dom.js";
import { UNITS, codeName, counted, number, seconds } from "../wording.js";
import { marker, scrub, ticks } from "./axis.js";
import { endsOf, followSteps } from "./steps.js";

const SPACINGS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000];
const LABEL_ROOM = 0.07;
const IN_METERS = { DISTANCE_UNIT_METERS: 1, DISTANCE_UNIT_FEET: 0.3048 };

export function pipe(survey) {
  const [ground, markers, camera, note] = [h(".ground"), h(".markers"), h(".playhead"), h("span.quiet")];
  const lane = h(".lane", ground, markers, camera);
  let axis = {};

  const valueOf = ({ value, unit }) => value * (IN_METERS[unit] / IN_METERS[axis.unit] || 1);
  const share = (value) => (value - axis.from) / (axis.to - axis.from);
  const readings = () => survey.inspection.distance_track.filter((one) => one.distance);
  const range = (values) =>
    values.reduce(([low, high], one) => [Math.min(low, one), Math.max(high, one)], [Infinity, -Infinity]);

  function drawGround() {
    const [track, placed] = [
      readings().map((one) => one.distance),
      survey.steps.flatMap(endsOf).filter(Boolean),
    ];
    const before = JSON.stringify(axis);
    axis = { unit: (track[0] ?? placed[0])?.unit, known: track.length + placed.length > 0 };
    axis.reached = range(track.map(valueOf));
    const length = survey.inspection.pipe?.length_m / IN_METERS[axis.unit] || 0;
    const [low, high] = range([...[...track, ...placed].map(valueOf), ...(length ? [0, length] : [])]);
    // A counter may be preset far from 0. A stub of what lies before it is then enough.
    const span = Math.max(high - low, 1);
    [axis.from, axis.to] = [Math.min(low, Math.max(0, low - 0.1 * span)), low + span];
    const unplaced = survey.steps.filter((step) => step.status !== "rejected" && !endsOf(step)[0]).length;
    note.textContent = axis.known && unplaced ? `${counted(unplaced, "step")} not placed` : "by distance";
    if (JSON.stringify(axis) === before) return;
    if (!axis.known) return fill(ground, h("p.quiet", "No distance is known for this video."));
    const stretch = (from, to) =>
      to > from &&
      h(".unreached", {
        title: "The camera is not known to have been here",
        style: { left: percent(share(from)), right: percent(1 - share(to)) },
      });
    const unreached = track.length && [
      stretch(axis.from, axis.reached[0]),
      stretch(axis.reached[1], axis.to),
    ];
    fill(
      ground,
      h(".tube", unreached),
      ticks(axis.from, axis.to, SPACINGS, (value) => `${number(value)} ${UNITS[axis.unit] ?? ""}`),
    );
  }

  function placed(step) {
    const ends = endsOf(step)
      .filter(Boolean)
      .map((one) => share(valueOf(one)));
    if (!ends.length) return [];
    const [from, to] = range(ends);
    return [
      { ...step, from, to, at: step.gap ? (from + to) / 2 : from, height: heightOf(step.observation?.clock) },
    ];
  }

  survey.on("change", drawGround);
  followSteps(survey, markers, () => labelled(survey.steps.flatMap(placed)), marker);
  scrub(lane, (fraction) => {
    const apart = (one) => Math.abs(share(valueOf(one.distance)) - fraction);
    const all = readings();
    if (all.length)
      survey.seek(seconds(all.reduce((best, one) => (apart(one) < apart(best) - 0.002 ? one : best)).time));
  });
  survey.on("change playhead", () => {
    const { reading } = survey;
    camera.hidden = !reading;
    if (reading) camera.style.left = percent(share(valueOf(reading)));
  });
  return h("section.track.pipe", h("h2", "Pipe", note), lane);
}

/** Each gets its code or its class beside it, where there is room. */
function labelled(marks) {
  const places = [...marks.map((mark) => mark.at), 1].sort((a, b) => a - b);
  const crowded = new Set(places.filter((at, index) => places[index + 1] - at < LABEL_ROOM));
  return marks.map(({ observation, ...mark }) => {
    const name = observation && (observation.codes[0] ? codeName(observation.codes[0]) : observation.label);
    return { ...mark, observation, text: !crowded.has(mark.at) && name };
  });
}

function heightOf(clock) {
  if (!clock || clock.to_hour === clock.from_hour) return 0.5;
  const middle = clock.from_hour + (((clock.to_hour ?? clock.from_hour) - clock.from_hour + 12) % 12) / 2;
  return 0.5 - 0.3 * Math.cos((middle * Math.PI) / 6);
}
