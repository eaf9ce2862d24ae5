// The playable copy: asks for it, and keeps the playhead in step with it.

import { call, fileUrl, pause } from "../api.js";
import { h } from "../dom.js";
import { sentence } from "../failure.js";

export class Player {
  element = h("video", { preload: "auto", playsinline: true });
  status = "Preparing the video…";
  ready = false;
  #wish = null;

  /** `onEnd` is called when a stretch has been played. */
  constructor(survey, signal, onEnd) {
    Object.assign(this, { survey, signal, onEnd });
    const video = this.element;
    video.muted = true;
    video.addEventListener("loadedmetadata", () => {
      this.ready = true;
      this.#report("");
      if (this.#wish) this.go(this.#wish);
    });
    video.addEventListener("error", () => this.#fail("The video could not be loaded."));
    video.addEventListener("play", () => this.#follow());
    video.addEventListener("ended", () => this.#follow());
    for (const type of ["play", "pause", "seeked"]) video.addEventListener(type, () => survey.emit("player"));
    signal.addEventListener("abort", () => {
      video.removeAttribute("src"); // Or it would keep a connection to the server.
      video.load();
    });
    this.prepare();
  }

  get playing() {
    return Boolean(this.#wish?.play) && !this.element.ended;
  }

  /** Shows the picture at `time`, and may play from there to `until`. It waits for the copy if need be. */
  go(wish) {
    this.#wish = wish;
    if (this.ready) {
      if (Math.abs(this.element.currentTime - wish.time) > 1e-4) this.element.currentTime = wish.time + 0.001;
      if (wish.play)
        this.element.play().catch(() => {}); // A pause may come first.
      else this.element.pause();
    }
    this.survey.emit("player");
  }

  stop() {
    this.#wish = null;
    this.element.pause();
    this.survey.emit("player");
  }

  async prepare() {
    const { inspection } = this.survey;
    this.failed = false;
    this.#report("Preparing the video…");
    for (let wait = 0.2; !this.signal.aborted; wait = Math.min(1.5 * wait, 2)) {
      const copy = await call("PreparePlayableCopy", { name: inspection.name }).catch((error) => ({
        refusal: error,
      }));
      if (this.signal.aborted) return;
      if (copy.ready) return void (this.element.src = fileUrl(inspection, "video.mp4"));
      if (copy.error) return this.#fail(`No video: ${copy.error}.`);
      if (copy.refusal && !copy.refusal.mayPass) return this.#fail(sentence(copy.refusal));
      if (copy.fraction) this.#report(`Preparing the video… ${Math.floor(100 * copy.fraction)}%`);
      await pause(wait);
    }
  }

  #follow() {
    const { currentTime, paused, ended } = this.element;
    if (!this.#wish?.play || (paused && !ended)) return;
    this.survey.movePlayhead(currentTime);
    if (currentTime >= this.#wish.until || (ended && this.#wish.until)) this.onEnd();
    else if (!ended) requestAnimationFrame(() => this.#follow());
  }

  #fail(status) {
    [this.ready, this.failed] = [false, true];
    this.#report(status);
  }

  #report(status) {
    this.status = status;
    this.survey.emit("player");
  }
}
