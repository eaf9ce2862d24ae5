// The server's public API, as JSON over HTTP.

const ANSWER_MS = 120_000;

export const session = {};

export class ApiError extends Error {
  constructor(message, reason) {
    super(message);
    this.reason = reason;
    this.mayPass = ["UNAVAILABLE", "OVERLOADED", "TOKEN_INVALID"].includes(reason);
  }
}

export async function send(path, options = {}) {
  const headers = { "x-csrf-token": session.csrf_token ?? "", ...options.headers };
  const response = await fetch(path, { ...options, headers }).catch(unreachable);
  if (response.ok) return response;
  const { message = `the server answered ${response.status}` } = await response.json().catch(() => ({}));
  const reason = response.headers.get("error-reason") ?? (response.status < 500 ? "" : "UNAVAILABLE");
  // Signing in again in another tab gives this one a session too, with another CSRF token.
  if (reason === "TOKEN_INVALID" && session.csrf_token) await loadSession().catch(() => {});
  throw new ApiError(message, reason);
}

export const sendForJson = async (path, options) => (await send(path, options)).json().catch(unreachable);

export const call = (method, request = {}) =>
  sendForJson(`/pipesight.v1.InspectionService/${method}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(request),
    signal: AbortSignal.timeout(ANSWER_MS),
  });

export async function loadSession() {
  return Object.assign(session, await sendForJson("/v1/session", { signal: AbortSignal.timeout(ANSWER_MS) }));
}

export const fileUrl = (inspection, path) => `/v1/${inspection.name}/files/${path}?run=${inspection.run}`;

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

function unreachable() {
  throw new ApiError("the server cannot be reached", "UNAVAILABLE");
}
