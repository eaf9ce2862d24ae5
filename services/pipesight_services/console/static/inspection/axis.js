// What the timeline and the pipe have in common.

import { h, icon, percent } from "../dom.js";
import { nameOf, statusOf } from "./steps.js";

const MOST_TICKS = 12;

/** Labels at the first of `spacings` that leaves room for them. */
export function ticks(from, to, spacings, text) {
  const spacing = spacings.find((one) => (to - from) / one <= MOST_TICKS) ?? (to - from) / MOST_TICKS;
  const labels = [];
  for (let count = Math.ceil(from / spacing); count * spacing < from + 0.98 * (to - from); count++) {
    labels.push(
      h("span", { style: { left: percent((count * spacing - from) / (to - from)) } }, text(count * spacing)),
    );
  }
  return h(".ticks", labels);
}

/** `from`, `to` and `at` are fractions of the axis, and `height` of its lane. Its status shows in its shape. */
export function marker({ from, to, at = from, height = 0.5, text, ...step }) {
  const style = { left: percent(from), width: percent(to - from), "--height": percent(height) };
  const sign = h(
    "span.sign",
    { style: { left: percent(to > from ? (at - from) / (to - from) : 0) } },
    icon(step.status),
    text && h("span.text", text),
  );
  return h(
    `.marker.${step.status}${step.gap ? ".gap" : ""}`,
    { style, title: `${nameOf(step)}: ${statusOf(step).toLowerCase()}` },
    sign,
  );
}

/** Reports where the lane is pressed or dragged, as a fraction of its width. */
export function scrub(lane, onPoint) {
  const report = ({ clientX }) => {
    const { x, width } = lane.getBoundingClientRect();
    onPoint((clientX - x) / width);
  };
  lane.addEventListener("pointerdown", (event) => {
    if (event.target.closest(".sign")) return;
    lane.setPointerCapture(event.pointerId);
    report(event);
  });
  lane.addEventListener("pointermove", (event) => lane.hasPointerCapture(event.pointerId) && report(event));
}
