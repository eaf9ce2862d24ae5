import { button, fill, h, state } from "./dom.js";
import { capital } from "./wording.js";

export const sentence = (error) => `${capital(error.message)}.`;

/** In another tab, so that nothing typed in this one is lost. */
export const signInLink = (error) =>
  error.reason === "TOKEN_INVALID" && h("a", { href: "/", target: "_blank" }, "Sign in, in a new tab");

export function showFailure(view, title, error) {
  const action = error.reason === "TOKEN_INVALID" ? "Sign in" : "Try again";
  fill(
    view,
    state(
      title,
      h("p", sentence(error)),
      button(action, "", () => location.reload()),
    ),
  );
}
