// The boxes on the picture, and drawing a new one with the pointer or the arrow keys.

import { h, percent } from "../dom.js";
import { capital, seconds } from "../wording.js";

const EXACT_SECONDS = 0.5;
const [STEP, LEAST_SIDE] = [0.02, 0.01];
const FIRST_BOX = { left: 0.4, top: 0.4, right: 0.6, bottom: 0.6 };

const styleOf = ({ left, top, right, bottom }) => ({
  left: percent(left),
  top: percent(top),
  width: percent(right - left),
  height: percent(bottom - top),
});

export const boxElement = ({ box, label, kind }) =>
  h(
    `.box.${kind}`,
    { style: styleOf(box) },
    label && h(box.top < 0.06 ? "span.inside" : "span", capital(label)),
  );

/** The reviewer's box, and the model's others of its class unless it was redrawn. */
export function keyFrameBoxes(survey, { observation, status }) {
  if (!observation.box) return [];
  const finding = survey.findingOf(observation);
  const found =
    finding?.key_time === observation.key_time
      ? finding.detections.filter((one) => one.label === finding.label)
      : [];
  const isIt = (one) => JSON.stringify(one.box) === JSON.stringify(observation.box);
  const others = found.some(isIt) ? found.filter((one) => !isIt(one)) : [];
  const label = status === "rejected" ? `${observation.label}, rejected` : observation.label;
  return [
    { box: observation.box, label, kind: "exact" },
    ...others.map(({ box }) => ({ box, kind: "exact" })),
  ];
}

/** A box is known only at its key time. For the rest of the sighting it is dashed, as a hint. */
export function videoBoxes(survey) {
  const time = survey.playhead;
  const kindAt = (keyTime) => (Math.abs(keyTime - time) <= EXACT_SECONDS ? "exact" : "hint");
  return survey.steps
    .filter((step) => step.observation && (step.status !== "rejected" || step.key === survey.selected))
    .flatMap((step) => {
      if (step.start <= time && time <= step.end) {
        return keyFrameBoxes(survey, step).map((one) => ({ ...one, kind: kindAt(step.time) }));
      }
      const finding = survey.findingOf(step.observation);
      const again = finding?.sightings.find((one) => seconds(one.start) <= time && time < seconds(one.end));
      const { box } = again?.detections.find((one) => one.label === finding.label) ?? {};
      return box ? [{ box, label: step.observation.label, kind: kindAt(seconds(again.key_time)) }] : [];
    });
}

/** Calls `done` with the box, with null to remove it, or with nothing if it was given up. Returns how to give up. */
export function drawBox(picture, first, done) {
  let box = first ?? FIRST_BOX;
  const layer = h(".drawing");
  const listening = new AbortController();
  const show = () =>
    layer.replaceChildren(
      boxElement({ box, kind: "new" }),
      h("p", "Drag, or use the arrows; Shift resizes. Enter keeps, Delete removes, Esc gives up."),
    );
  const finish = (result) => {
    if (listening.signal.aborted) return;
    listening.abort();
    layer.remove();
    done(result);
  };
  const clamp = (value, least, most) => Number(Math.min(Math.max(value, least), most).toFixed(4));
  const pointOf = ({ clientX, clientY }) => {
    const { x, y, width, height } = layer.getBoundingClientRect();
    return [clamp((clientX - x) / width, 0, 1), clamp((clientY - y) / height, 0, 1)];
  };

  layer.addEventListener("pointerdown", (event) => {
    const [[x0, y0], before] = [pointOf(event), box];
    layer.setPointerCapture(event.pointerId);
    layer.onpointermove = (move) => {
      const [x, y] = pointOf(move);
      box = { left: Math.min(x0, x), top: Math.min(y0, y), right: Math.max(x0, x), bottom: Math.max(y0, y) };
      show();
    };
    layer.onpointerup = () => {
      layer.onpointermove = null;
      if (box !== before && Math.min(box.right - box.left, box.bottom - box.top) >= LEAST_SIDE)
        return finish(box);
      box = before;
      show();
    };
  });

  function onKey(event) {
    event.preventDefault();
    const endings = { Enter: box, Delete: null, Backspace: null, Escape: undefined };
    if (event.key in endings) return finish(endings[event.key]);
    const [near, far, by] =
      {
        ArrowLeft: ["left", "right", -STEP],
        ArrowRight: ["left", "right", STEP],
        ArrowUp: ["top", "bottom", -STEP],
        ArrowDown: ["top", "bottom", STEP],
      }[event.key] ?? [];
    if (!near) return;
    const shift = event.shiftKey ? 0 : clamp(by, -box[near], 1 - box[far]);
    const end = box[far] + (event.shiftKey ? by : shift);
    box = {
      ...box,
      [near]: clamp(box[near] + shift, 0, 1),
      [far]: clamp(end, box[near] + shift + LEAST_SIDE, 1),
    };
    show();
  }
  addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || onKey(event), {
    capture: true,
    signal: listening.signal,
  });
  picture.append(layer);
  show();
  return () => finish();
}
