// Key frames are fetched and decoded ahead of the reviewer, so that the next one is there at once.

import { fileUrl } from "../api.js";
import { h } from "../dom.js";

const [AHEAD, MOST_KEPT] = [4, 40];

export function keyFrames(survey) {
  const kept = new Map();

  function picture(step) {
    if (!step?.observation?.key_frame) return null;
    const address = fileUrl(survey.inspection, step.observation.key_frame);
    let image = kept.get(address);
    if (!image) {
      image = h("img", { src: address, alt: "Key frame", draggable: "false" });
      image.decode().catch(() => {
        image.alt = "The key frame could not be loaded. Choose the step again to retry.";
        kept.delete(address);
      });
    }
    kept.delete(address); // The most recently used is last.
    kept.set(address, image);
    if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
    return image;
  }

  return () => {
    const { steps, step } = survey;
    const [image, here] = [picture(step), steps.indexOf(step)];
    const open = [...steps.slice(here + 1), ...steps.slice(0, here)].filter(
      (one) => one.status === "pending",
    );
    [...open.slice(0, AHEAD), steps[here + 1], steps[here + 2], steps[here - 1]].forEach(picture);
    return image;
  };
}
