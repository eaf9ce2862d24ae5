// Everything from the agent is set as text, never as markup.
const $ = (id) => document.getElementById(id);
const form = $("details");
const STATUS_MS = 150, PICTURE_MS = 70, ANSWER_MS = 3000;
const LOUD = ["agent", "camera", "card", "detector", "disk", "recording"];
let shownSurvey, shownAlerts, shownWarnings, lastAlert, audio;

const pause = (ms) => new Promise((done) => setTimeout(done, ms));
const percent = (share) => `${100 * share}%`;
const sure = (found) => `${Math.round(100 * found.confidence)}%`;
const size = (bytes) => (bytes < 1e9 ? `${Math.ceil(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`);
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function box({ box: { left, top, right, bottom } }, ...children) {
  const made = element("div", { className: "box" }, ...children);
  const [width, height] = [percent(right - left), percent(bottom - top)];
  Object.assign(made.style, { left: percent(left), top: percent(top), width, height });
  return made;
}

function lamp(id, className, textContent) {
  Object.assign($(id), { className, textContent });
}

function veil(text, light = false) {
  Object.assign($("veil"), { hidden: !text, textContent: text, className: light ? "light" : "" });
}

function showLamps(status) {
  $("node").textContent = status.node;
  lamp("camera", ...(status.camera_up ? ["good", "Camera"] : ["bad", "No camera"]));
  lamp("detector", ...(status.watching ? ["good", "Detecting"] : ["bad", "Not detecting"]));
  lamp("link", ...(status.link_up ? ["good", "Link up"] : ["poor", status.server ? "Offline" : "No gateway set"]));
  const waiting = status.waiting_surveys;
  lamp("backlog", waiting ? "poor" : "good", `${count(waiting, "survey")} waiting, ${size(status.backlog_bytes)} spooled`);
  lamp("disk", status.warnings.disk ? "bad" : "good", `${size(status.free_bytes)} free`);
}

function showWarnings(warnings) {
  if (shownWarnings === (shownWarnings = JSON.stringify(warnings))) return;
  // Being offline is normal in a van. Only what loses pipe gets a banner.
  const topics = Object.keys(warnings).filter((topic) => topic !== "picture");
  const rows = (loud) => topics.filter((topic) => LOUD.includes(topic) === loud).map((topic) => element("li", {}, warnings[topic]));
  $("warnings").replaceChildren(...rows(true));
  $("notes").replaceChildren(...rows(false));
  if ($("warnings").children.length) beep(330);
}

function showView(status) {
  $("boxes").replaceChildren(...status.detections.map((one) => box(one, element("span", {}, `${one.label} ${sure(one)}`))));
  if (!status.camera_up) veil("No camera");
  else if (!status.watching) veil("Nothing is checking this picture", true);
  else if (status.not_seen) veil(`The pipe is not seen: ${status.not_seen.replace("_", " ")}`, true);
  else veil(status.survey ? "" : "Not recording", true);
}

function showSurvey(survey) {
  const stated = { ...survey?.details, ...survey?.details.pipe };
  lamp("survey", survey ? "recording" : "", survey ? `Recording ${stated.id ?? "an unnamed pipe"}` : "Not recording");
  $("clock").textContent = survey ? clock(survey.seconds) + (survey.gaps ? `, ${count(survey.gaps, "gap")}` : "") : "";
  if (shownSurvey === (shownSurvey = JSON.stringify([survey?.id, stated]))) return;
  // Enter presses the first button, and must never end a survey.
  Object.assign($("primary"), survey ? { value: "describe", textContent: "Save details" } : { value: "start", textContent: "Start survey" });
  $("end").hidden = !survey;
  for (const field of form.querySelectorAll("[name]")) field.value = stated[field.name] ?? "";
}

function showAlerts(status) {
  const alerts = status.alerts.filter((alert) => alert.survey === (status.survey?.id ?? null));
  const newest = status.alerts[0]?.number ?? 0;
  if (newest > lastAlert) beep(880);
  lastAlert = newest;
  const rows = alerts.map((alert) => shownAlerts?.get(alert.number) ?? alertRow(alert));
  shownAlerts = new Map(alerts.map((alert, index) => [alert.number, rows[index]]));
  for (const row of [...$("alerts").children]) if (!rows.includes(row)) row.remove();
  $("alerts").prepend(...rows.filter((row) => !row.isConnected));
}

function alertRow(alert) {
  const picture = element("figure", {}, element("img", { src: `alerts/${alert.number}.jpg`, alt: "" }), box(alert));
  const when = alert.survey ? `at ${clock(alert.seconds)}` : "not recorded";
  return element("li", {}, picture, element("div", {}, element("b", {}, alert.label), `${when}, confidence ${sure(alert)}`));
}

function beep(frequency) {
  if (!audio || !$("sound").firstElementChild.checked) return;
  const tone = new OscillatorNode(audio, { frequency });
  tone.connect(new GainNode(audio, { gain: 0.2 })).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 0.2);
}

async function call(path, fields) {
  const post = fields && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(fields) };
  const response = await fetch(path, { signal: AbortSignal.timeout(fields ? 10 * ANSWER_MS : ANSWER_MS), ...post });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const action = event.submitter.value;
  const { reference, ...pipe } = Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));
  try {
    await call(`survey/${action}`, { reference, pipe });
    $("answer").textContent = { start: "", describe: "Saved.", end: "The survey has ended, and is in the spool." }[action];
  } catch (error) {
    $("answer").textContent = `That did not work: ${error.message}`;
  }
});
// A browser plays no sound before the first touch.
addEventListener("pointerdown", () => (audio ??= new AudioContext()));

async function keepShowingStatus() {
  for (;; await pause(STATUS_MS)) {
    try {
      const status = await call("status");
      showLamps(status);
      showWarnings(status.warnings);
      showView(status);
      showSurvey(status.survey);
      showAlerts(status);
      $("lamps").hidden = false;
    } catch {
      showWarnings({ agent: "THE AGENT DOES NOT ANSWER: nothing may be recording" });
      veil("No agent");
      $("boxes").replaceChildren();
      $("lamps").hidden = true;
      lamp("survey", "", "Unknown");
    }
  }
}

async function keepShowingPicture() {
  for (;; await pause(PICTURE_MS)) {
    const next = element("img", { id: "picture", alt: "", src: `picture.jpg?${Date.now()}` });
    if (!(await next.decode().then(() => true, () => false))) continue;
    $("picture").replaceWith(next);
    // Standard definition is 4:3, whatever its count of pixels.
    const shape = next.naturalWidth / next.naturalHeight;
    $("view").style.setProperty("--shape", shape > 1.2 && shape < 1.55 ? 4 / 3 : shape);
  }
}

keepShowingStatus();
keepShowingPicture();
