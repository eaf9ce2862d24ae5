// The API's values, in words.

export const UNITS = { DISTANCE_UNIT_METERS: "m", DISTANCE_UNIT_FEET: "ft" };
export const SIZE_UNITS = {
  SIZE_UNIT_MILLIMETERS: "mm",
  SIZE_UNIT_INCHES: "in",
  SIZE_UNIT_PERCENT: "%",
  SIZE_UNIT_DEGREES: "deg",
};
const DATES = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });
const GAP_REASONS = {
  GAP_REASON_TOO_FAST: "passed too fast",
  GAP_REASON_FROZEN: "frozen picture",
  GAP_REASON_NOT_PIPE: "a title card or the street",
};

export const seconds = (duration) => parseFloat(duration ?? 0);
export const duration = (time) => `${time.toFixed(3)}s`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const number = (value) => String(Math.round(100 * value) / 100);
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
export const stateOf = (inspection) => inspection.state.replace("INSPECTION_STATE_", "").toLowerCase();
export const codeName = (code) =>
  code.characterisation ? `${code.code}-${code.characterisation}` : code.code;
export const hours = (clock) => [clock?.from_hour, clock?.to_hour].filter(Boolean).join("–");
export const sizeName = (size) => (size ? `${number(size.value)} ${SIZE_UNITS[size.unit]}` : "");
export const titleOf = ({ pipe, source, name }) => pipe?.id || source.split(/[\\/]/).pop() || name;
export const when = (time) => DATES.format(new Date(time));

export const gapReason = ({ reason }) =>
  GAP_REASONS[reason] ?? reason.replace("GAP_REASON_", "").replaceAll("_", " ").toLowerCase();

export function clock(time) {
  const [hour, minute, second] = [time / 3600, (time / 60) % 60, time % 60].map(Math.floor);
  const two = (part) => String(part).padStart(2, "0");
  return hour ? `${hour}:${two(minute)}:${two(second)}` : `${minute}:${two(second)}`;
}

export function place(start, end) {
  const known = [start, end].filter(Boolean);
  const values = new Set(
    known
      .map((one) => one.value)
      .sort((a, b) => a - b)
      .map(number),
  );
  return `${[...values].join("–")} ${UNITS[known[0]?.unit] ?? ""}`.trim();
}

export const manholes = ({ pipe }) =>
  pipe?.upstream_manhole || pipe?.downstream_manhole
    ? `${pipe.upstream_manhole || "?"} → ${pipe.downstream_manhole || "?"}`
    : "";

/** It rounds up, so that nothing unseen ever reads as 0%. */
export function unseenPercent({ condition, coverage }) {
  const fraction = Math.max(condition?.unseen_fraction ?? 0, 1 - coverage.seen_fraction);
  const anyGap = coverage.gaps.length + (coverage.pipe?.gaps.length ?? 0) > 0;
  return Math.max(Math.ceil(100 * fraction - 1e-4), anyGap ? 1 : 0);
}

/** Ratings that leave defects out say so. */
export function ratings({ condition }) {
  if (!condition?.defect_count) return "";
  const { pacp, cjj } = condition;
  const level = Math.max(...[cjj.structural, cjj.functional].map((one) => (one?.parameter ? one.level : 0)));
  const leftOut = [pacp.overall?.rating && pacp.ungraded_count, level && cjj.ungraded_count];
  const ungraded = Math.max(Math.min(pacp.ungraded_count, cjj.ungraded_count), ...leftOut.filter(Boolean));
  return joined(
    pacp.overall?.rating && `PACP ${pacp.overall.quick}`,
    level && `CJJ ${["I", "II", "III", "IV"][level - 1]}`,
    ungraded && `${ungraded} ungraded`,
  );
}
