// Shows the view that the address names.

import { loadSession, send, session } from "./api.js";
import { button, fill, h } from "./dom.js";
import { showFailure } from "./failure.js";
import { showInspection } from "./inspection/view.js";
import { showQueue } from "./queue/view.js";
import { joined } from "./wording.js";

const view = document.querySelector("#view");
const heading = document.querySelector("#heading");
let leaving = new AbortController();
let shownAddress;

function route() {
  if (location.href === shownAddress) return;
  // A view with unsaved work cancels this event, as it does when the tab is closed.
  const unsaved = !dispatchEvent(new Event("beforeleave", { cancelable: true }));
  if (unsaved && !confirm("Some edits have not been saved. Leave, and lose them?")) {
    history.pushState(null, "", shownAddress);
    return;
  }
  leaving.abort();
  leaving = new AbortController();
  for (const open of document.querySelectorAll("dialog")) open.close();
  const [path, query] = location.hash.slice(2).split("?");
  const page = { view, heading: fill(heading), signal: leaving.signal };
  const isInspection = /^inspections\/[0-9a-z-]+$/.test(path);
  shownAddress = isInspection ? location.href : null;
  if (isInspection) showInspection(page, path);
  else showQueue(page, new URLSearchParams(query));
}

async function signOut() {
  await send("/v1/session", { method: "DELETE" }).catch(
    (error) => error.reason === "TOKEN_INVALID" || alert(error.message),
  );
  location.reload();
}

try {
  await loadSession();
  const who = joined(localStorage.reviewer || session.label, session.project);
  fill(
    document.querySelector("#account"),
    !session.may_write && h("span.tag", "Read only"),
    h("span.quiet", who),
    button("Sign out", "", signOut, ".plain"),
  );
  addEventListener("hashchange", route);
  route();
} catch (error) {
  showFailure(view, "The console could not start", error);
}
