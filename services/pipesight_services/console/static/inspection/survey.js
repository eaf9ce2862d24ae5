// One inspection as the reviewer sees it: what the server has, under the edits that are on their way.

import { session } from "../api.js";
import { seconds } from "../wording.js";

const READING_SECONDS = 1.6;

export class Survey extends EventTarget {
  /** Edits that the server has not confirmed, oldest first. */
  unsaved = [];
  /** What was typed and not yet saved, by step and then by field: { text, problem }. */
  typed = new Map();
  playhead = 0;

  constructor(inspection, tables) {
    super();
    this.tables = tables;
    this.inspection = inspection;
    this.update();
    this.select(this.open[0]);
    const inFeet = inspection.distance_track[0]?.distance?.unit === "DISTANCE_UNIT_FEET";
    this.standard = localStorage.standard ?? (inFeet ? "STANDARD_PACP" : "STANDARD_EN_13508_2");
  }

  get duration() {
    return Math.max(seconds(this.inspection.video.duration), 0.001);
  }

  get step() {
    return this.steps.find((step) => step.key === this.selected);
  }

  get editable() {
    return session.may_write && !this.inspection.review.sign_off;
  }

  get open() {
    return this.steps.filter((step) => step.status === "pending");
  }

  on(types, listener) {
    for (const type of types.split(" ")) this.addEventListener(type, () => listener());
  }

  emit(type) {
    this.dispatchEvent(new Event(type));
  }

  /** Observations and gaps are steps of one queue, in order of time. */
  update() {
    const { observations, coverage, review } = this.inspection;
    const byId = new Map(observations.map((one) => [one.id, one]));
    const acknowledged = new Set(review.acknowledged_gaps);
    for (const { edit } of this.unsaved) {
      const changed = edit.change?.observation;
      if (byId.has(changed?.id)) byId.set(changed.id, { ...byId.get(changed.id), ...changed });
      acknowledged.add(edit.acknowledge_gap);
    }
    const gaps = [...coverage.gaps, ...(coverage.pipe?.gaps ?? [])];
    this.steps = [
      ...[...byId.values()].map((observation) => ({
        key: observation.id,
        status: observation.decision.replace("DECISION_", "").toLowerCase(),
        time: seconds(observation.key_time),
        ...span(observation),
        observation,
      })),
      ...review.gaps.map((index) => ({
        key: `gap ${index}`,
        status: acknowledged.has(index) ? "accepted" : "pending",
        time: seconds(gaps[index].start),
        ...span(gaps[index]),
        gap: gaps[index],
        index,
      })),
    ].sort((a, b) => a.time - b.time);
    this.emit("change");
    if (!this.step && this.steps.length)
      this.select(this.steps.findLast((one) => one.time <= this.playhead) ?? this.steps[0]);
  }

  select(step) {
    if (!step) return;
    this.selected = step.key;
    this.emit("select");
    this.movePlayhead(step.time);
  }

  move(by) {
    this.select(this.steps[this.steps.indexOf(this.step) + by]);
  }

  nextOpen() {
    const here = this.steps.indexOf(this.step);
    return [...this.steps.slice(here + 1), ...this.steps.slice(0, here + 1)].find(
      (one) => one.status === "pending",
    );
  }

  movePlayhead(time) {
    this.playhead = Math.min(Math.max(time, 0), this.duration);
    this.emit("playhead");
  }

  /** Asks for the video at this time, in place of the key frame. */
  seek(time) {
    this.movePlayhead(time);
    this.emit("seek");
  }

  findingOf(observation) {
    return this.inspection.findings[observation.finding];
  }

  /** Roughly where the camera is at the playhead, for display. Between readings far apart it is unknown. */
  get reading() {
    const track = this.inspection.distance_track;
    const next = track.findIndex((one) => seconds(one.time) >= this.playhead);
    const [before, after] = next < 0 ? [track.at(-1)] : [track[next - 1], track[next]];
    const apart = (one) => (one ? Math.abs(seconds(one.time) - this.playhead) : Infinity);
    if (before && after?.distance.source === "DISTANCE_SOURCE_TABLE") {
      const moved =
        ((after.distance.value - before.distance.value) * apart(before)) / (apart(before) + apart(after));
      return { ...after.distance, value: before.distance.value + moved };
    }
    const nearest = apart(before) < apart(after) ? before : after;
    const stood = before && before.distance.value === after?.distance.value;
    return stood || apart(nearest) <= READING_SECONDS ? nearest.distance : undefined;
  }
}

const span = ({ start, end }) => ({ start: seconds(start), end: seconds(end) });
