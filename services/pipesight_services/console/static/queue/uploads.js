// The uploads of this tab, one at a time. They go on while an inspection is being reviewed.

import { button, fill, h, icon, meter } from "../dom.js";
import { capital, counted, joined } from "../wording.js";
import { upload } from "./upload.js";

export const uploads = h("section.uploads", { hidden: true, "aria-label": "Uploads" });
let jobs = [];
let skipped = 0;
let running = false;

addEventListener("beforeunload", (event) => running && event.preventDefault());

export async function addUploads({ videos, others }, unit) {
  jobs = [...(running ? jobs : []), ...videos.map((video) => ({ ...video, unit, sent: 0 }))];
  skipped = (running ? skipped : 0) + others;
  if (running) return draw();
  running = true;
  for (let job; (job = jobs.find(isOpen));) {
    const report = (news) => {
      if (!job.begun && "sent" in news) uploads.dispatchEvent(new Event("change"));
      draw(Object.assign(job, news, { begun: job.begun || "sent" in news }));
    };
    draw();
    try {
      job.outcome = (await upload(job, report)) ? "sent" : "known";
    } catch (error) {
      job.failure = error.message;
    }
    uploads.dispatchEvent(new Event("change"));
  }
  running = false;
  draw();
}

const isOpen = (job) => !job.outcome && !job.failure;

function draw() {
  const count = (outcome) => jobs.filter((job) => job.outcome === outcome).length;
  const [current, failed] = [jobs.find(isOpen), jobs.filter((job) => job.failure)];
  const summary = joined(
    jobs.length
      ? `${count("sent")} of ${counted(jobs.length, "video")} uploaded`
      : "No video was found there",
    count("known") && `${count("known")} already on the server`,
    failed.length && `${failed.length} failed`,
    skipped && `${counted(skipped, "other file")} skipped`,
  );
  uploads.hidden = false;
  fill(
    uploads,
    h("p", h("strong", summary), !running && button("Dismiss", "", () => (uploads.hidden = true), ".plain")),
    current &&
      h(
        "p",
        meter(current.sent / (current.file.size || 1)),
        h("span.clip", current.path),
        h("span.quiet", `${megabytes(current.sent)} of ${megabytes(current.file.size)} MB`),
        current.trouble && h("span.problem", icon("warning"), `${capital(current.trouble)}. Trying again…`),
      ),
    failed.map((job) => h("p.problem", icon("warning"), `${job.path}: ${job.failure}`)),
  );
}

const megabytes = (bytes) => (bytes / 1e6).toFixed(1);
