import { loadSession, send } from "./api.js";
import { capital } from "./wording.js";

const form = document.querySelector("form");
const problem = form.querySelector(".problem");
form.reviewer.value ||= localStorage.reviewer ?? "";

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    const token = form.token.value.trim();
    if (!/^[!-~]+$/.test(token)) throw new Error("that is not a token");
    await send("/v1/session", { method: "POST", headers: { authorization: `Bearer ${token}` } });
    if (!(await loadSession()).project) throw new Error("this browser does not keep the session's cookie");
    const reviewer = form.reviewer.value.trim();
    if (reviewer !== localStorage.reviewer) localStorage.removeItem("certificate"); // It is the last person's.
    localStorage.reviewer = reviewer;
    location.reload();
  } catch (error) {
    problem.textContent = `${capital(error.message)}.`;
    problem.hidden = false;
  }
});
form.querySelector("button").disabled = false; // Until now, a press would have been lost.

// A link from another site arrives without the cookie, although the session is alive.
const followed = performance.getEntriesByType("navigation")[0]?.type === "navigate";
if (followed && (await loadSession()).project) {
  if (location.search !== "?again") location.replace(`/?again${location.hash}`);
}
