// The queue: a project's inspections, kept up to date.

import { call, session } from "../api.js";
import { button, choice, fill, h, icon, isTaken, keyed, state } from "../dom.js";
import { sentence, signInLink } from "../failure.js";
import { counted, stateOf } from "../wording.js";
import { intake } from "./intake.js";
import { header, row } from "./row.js";
import { uploads } from "./uploads.js";

const PAGE = 100;
const FILTERS = {
  state: {
    "": "Any analysis",
    uploading: "Uploading",
    queued: "Queued",
    running: "Analysing",
    succeeded: "Done",
    failed: "Failed",
    cancelled: "Cancelled",
  },
  review: {
    "": "Any review",
    "not_started,in_progress": "To review",
    not_started: "Not started",
    in_progress: "In progress",
    signed_off: "Signed off",
  },
  order: { "": "Newest first", worst_first: "Worst first" },
};
export let queueAddress = "#/";

export function showQueue({ view, heading, signal }, query) {
  const [body, foot, problem] = [
    h("tbody"),
    h(".foot", state("Loading…")),
    h(".notice.bad", { role: "alert", hidden: true }),
  ];
  const drawRows = keyed(body, (one) => one.name, row);
  let [wanted, turn, timer] = [PAGE, 0, 0];

  async function refresh() {
    clearTimeout(timer);
    const mine = ++turn;
    const found = await list(query, wanted).catch((error) => ({ error }));
    if (mine !== turn || signal.aborted) return;
    problem.hidden = !found.error;
    if (found.error) {
      fill(
        problem,
        icon("warning"),
        `The list is not up to date. ${sentence(found.error)}`,
        signInLink(found.error),
      );
      if (!body.firstChild) fill(foot);
    } else {
      const focused = document.activeElement.closest("tbody tr")?.dataset.name;
      drawRows(found.inspections)(focused)?.querySelector("a").focus({ preventScroll: true });
      fill(foot, ending(found));
    }
    const busy = found.inspections?.some((one) => ["uploading", "queued", "running"].includes(stateOf(one)));
    timer = setTimeout(() => document.hidden || refresh(), (busy ? 1000 : 5000) * Math.sqrt(wanted / PAGE));
  }

  function ending({ inspections, more }) {
    if (more)
      return button(`Show more than these ${inspections.length}`, "", () => refresh((wanted += PAGE)));
    if (inspections.length) return h("p.quiet", counted(inspections.length, "inspection"));
    if (["search", "state", "review"].some((name) => query.has(name))) {
      return state("Nothing matches", h("a", { href: "#/" }, "Clear the search and the filters"));
    }
    const hint = session.may_write
      ? "Drop videos or a folder anywhere here."
      : "Nobody has uploaded a video to this project.";
    return state("No inspections yet", h("p", hint));
  }

  const set = (name, value) => {
    if (value) query.set(name, value);
    else query.delete(name);
    history.replaceState(null, "", (queueAddress = `#/?${query}`));
    wanted = PAGE;
    refresh();
  };
  const search = h("input", {
    type: "search",
    placeholder: "Search pipe, manhole, file or reference",
    "aria-label": "Search",
    maxlength: 256,
    value: query.get("search"),
    oninput: () => set("search", search.value.trim()),
    onkeydown: (event) =>
      ["Enter", "ArrowDown"].includes(event.key) &&
      (event.preventDefault(), body.querySelector("a")?.focus()),
  });
  const filters = Object.entries(FILTERS).map(([name, options]) =>
    choice(name, options, query.get(name), (value) => set(name, value)),
  );
  const area = h(".queue");
  const tools = h(".toolbar", search, filters, h(".spacer"), session.may_write && intake(area, signal));
  fill(view, fill(area, tools, uploads, problem, h(".rows", h("table", h("thead", header()), body), foot)));
  fill(heading, h("h1", "Inspections"));
  document.title = "Inspections · Pipesight";
  queueAddress = location.hash || "#/";

  addEventListener("keydown", (event) => onKey(event, search, body), { signal });
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  uploads.addEventListener("change", refresh, { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));
  refresh();
}

async function list(query, wanted) {
  const named = (name, prefix) =>
    (query.get(name)?.split(",") ?? []).map((one) => prefix + one.toUpperCase());
  const request = {
    search: query.get("search"),
    state: named("state", "INSPECTION_STATE_")[0],
    review_states: named("review", "REVIEW_STATE_"),
    order: named("order", "LIST_ORDER_")[0],
  };
  const found = new Map(); // An inspection that moves between two pages is in both.
  do {
    const page = await call("ListInspections", {
      ...request,
      page_size: Math.min(wanted - found.size, 1000),
    });
    for (const one of page.inspections) found.set(one.name, one);
    request.page_token = page.next_page_token;
  } while (request.page_token && found.size < wanted);
  return { inspections: [...found.values()], more: Boolean(request.page_token) };
}

function onKey(event, search, body) {
  if (isTaken(event) || event.ctrlKey || event.metaKey) return;
  const links = [...body.querySelectorAll("a")];
  const step = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 }[event.key];
  const target = event.key === "/" ? search : links[links.indexOf(document.activeElement) + step];
  if (target) event.preventDefault();
  target?.focus();
}
