// One inspection: loads it, and puts its parts together.

import { call, pause } from "../api.js";
import { fill, h, state } from "../dom.js";
import { showFailure } from "../failure.js";
import { queueAddress } from "../queue/view.js";
import { joined, manholes, titleOf } from "../wording.js";
import { Actions } from "./actions.js";
import { editor } from "./editor.js";
import { listenToKeys } from "./keys.js";
import { notices } from "./notices.js";
import { Outbox, getInspection } from "./outbox.js";
import { pipe } from "./pipe.js";
import { stage } from "./stage.js";
import { stepList } from "./steps.js";
import { summary } from "./summary.js";
import { Survey } from "./survey.js";
import { timeline } from "./timeline.js";
import { hasEnded, unfinished } from "./unfinished.js";

let tables;

export async function showInspection({ view, heading, signal }, name) {
  const back = h("a", { href: queueAddress }, "Inspections");
  const entitle = (inspection) => {
    document.title = `${titleOf(inspection)} · Pipesight`;
    const title = h("h1.clip", titleOf(inspection));
    while (back.nextSibling) back.nextSibling.remove(); // The link stays, or a click on it could be lost.
    heading.append(h("span.quiet", "/"), title, h("span.quiet.clip", details(inspection)));
  };
  fill(heading, back);
  fill(view, state("Loading…"));
  for (let shown; !signal.aborted;) {
    let inspection;
    try {
      [inspection, tables] = await Promise.all([getInspection(name), tables ?? call("ListCodes")]);
    } catch (error) {
      if (signal.aborted) return;
      if (!shown || error.reason !== "UNAVAILABLE")
        return showFailure(view, "This inspection cannot be shown", error);
      await pause(3);
      continue;
    }
    if (signal.aborted) return;
    entitle(inspection);
    if (inspection.review) {
      const survey = new Survey(inspection, tables);
      survey.on("change", () => signal.aborted || entitle(survey.inspection));
      return showSurvey(view, survey, signal);
    }
    const acted = Promise.withResolvers();
    fill(view, (shown = unfinished(inspection, acted.resolve)));
    await Promise.race([acted.promise, pause(hasEnded(inspection) ? 30 : 1)]);
  }
}

function details(inspection) {
  const { pipe: stated, source, reference } = inspection;
  const file = source !== titleOf(inspection) && source;
  return joined(
    manholes(inspection),
    stated?.diameter_mm && `${stated.diameter_mm} mm`,
    stated?.material,
    reference,
    file,
  );
}

function showSurvey(view, survey, signal) {
  const outbox = new Outbox(survey, signal);
  const news = notices(survey, outbox);
  const actions = new Actions(survey, outbox, news.say);
  const picture = stage(survey, actions, signal);
  const panel = editor(survey, actions, picture);
  const help = listenToKeys(survey, actions, picture, panel, signal);
  picture.element.append(news.element);
  const tracks = h(".tracks", timeline(survey), pipe(survey));
  fill(
    view,
    h(
      ".inspection",
      summary(survey, actions, help),
      stepList(survey),
      picture.element,
      panel.element,
      tracks,
    ),
  );
  for (const type of ["change", "select", "playhead", "player"]) survey.emit(type);

  const guard = (event) => (survey.unsaved.length || survey.typed.size) && event.preventDefault();
  for (const type of ["beforeunload", "beforeleave"]) addEventListener(type, guard, { signal });
}
