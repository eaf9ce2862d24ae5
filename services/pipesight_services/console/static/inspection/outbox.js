// Saves edits in order, behind the reviewer's back. One that cannot be saved waits, and is never dropped unseen.

import { ApiError, call } from "../api.js";

const RETRY_SECONDS = 3;

export const getInspection = (name) => call("GetInspection", { name, without_suggested_codes: true });

export class Outbox {
  /** Why saving has stopped: { error } or { conflict }. */
  stopped = null;
  #sending = false;

  constructor(survey, signal) {
    this.survey = survey;
    this.signal = signal;
  }

  /** Gives the server's answer, or null if the reviewer gave the edit up. Throws if it was refused. */
  save(edit) {
    return new Promise((resolve, reject) => {
      const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
      this.survey.unsaved.push({ edit, id, resolve, reject });
      this.survey.update();
      this.#send();
    });
  }

  retry() {
    if (this.stopped?.conflict) delete this.survey.unsaved[0].conflict;
    this.stopped = null;
    this.survey.emit("change");
    this.#send();
  }

  giveUpFirst() {
    this.survey.unsaved.shift().resolve(null);
    this.stopped = null;
    this.survey.update();
    this.#send();
  }

  async #send() {
    if (this.#sending) return;
    this.#sending = true;
    const { survey } = this;
    while (survey.unsaved.length && !this.stopped && !this.signal.aborted) {
      const [first] = survey.unsaved;
      try {
        if (first.refusal) throw new ApiError(first.refusal);
        if (first.conflict) this.stopped = { conflict: first };
        else await this.#try(first);
      } catch (error) {
        // A change may hold typing, so it also waits out a sign-off by someone else, or a new analysis.
        if (
          error.mayPass ||
          ["INTERNAL", "DISK_FULL"].includes(error.reason) ||
          (first.edit.change && error.reason === "WRONG_STATE")
        ) {
          const stop = (this.stopped = { error });
          if (error.mayPass) setTimeout(() => this.stopped === stop && this.retry(), 1000 * RETRY_SECONDS);
        } else {
          survey.unsaved.shift().reject(error);
        }
      }
      survey.update();
    }
    this.#sending = false;
  }

  async #try({ edit, id, resolve }) {
    const { inspection, unsaved } = this.survey;
    const { name, review } = inspection;
    let answer;
    try {
      answer = await call("ReviewInspection", {
        name,
        etag: review.etag,
        edit,
        request_id: id,
        reviewer: localStorage.reviewer,
      });
    } catch (error) {
      if (error.reason !== "ETAG_MISMATCH") throw error;
      return this.#catchUp(await getInspection(name));
    }
    const touched = (answer.entry.after ?? answer.entry.before)?.id;
    const place = inspection.observations.findIndex((one) => one.id === touched);
    inspection.observations.splice(
      place < 0 ? Infinity : place,
      1,
      ...(answer.observation ? [answer.observation] : []),
    );
    Object.assign(inspection, { review: answer.review, condition: answer.condition });
    inspection.pipe = answer.entry.pipe_after ?? inspection.pipe;
    unsaved.shift();
    resolve(answer);
  }

  /** Someone else has edited. An edit goes ahead only if what it rests on is as this reviewer saw it. */
  #catchUp(latest) {
    const { survey } = this;
    if (!latest.review)
      throw new ApiError("the video is being analysed again, or that failed", "UNAVAILABLE");
    const sameRun = latest.run === survey.inspection.run;
    const find = (inspection, id) => inspection.observations.find((one) => one.id === id);
    for (const item of survey.unsaved) {
      const { change, sign_off, reopen, pipe, acknowledge_gap: gap } = item.edit;
      if (change) {
        const [seen, theirs] = [survey.inspection, latest].map((one) => find(one, change.observation.id));
        if (content(seen) !== content(theirs)) item.conflict = { theirs };
      } else if (sign_off || reopen || (pipe && content(latest.pipe) !== content(survey.inspection.pipe))) {
        item.refusal = "the review has just been changed by someone else: look at it again first";
      } else if (gap !== undefined && !sameRun) {
        item.refusal = "the video has been analysed again: look at its gaps once more";
      }
    }
    survey.inspection = latest;
    survey.update();
    survey.emit(sameRun ? "caught-up" : "new-run");
  }
}

const content = (observation) =>
  JSON.stringify({ ...observation, suggested_codes: 0, finding: 0, key_frame: 0 });
