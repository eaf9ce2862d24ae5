// A list to choose from by typing a few letters.

import { dialog, fill, h } from "../dom.js";

const MOST_SHOWN = 100;

/** Options are { name, detail, note, value }. `own` makes an option of text that matches none exactly. */
export function pick(title, options, onPick, own) {
  const list = h("ul.options", { id: "options", role: "listbox" });
  const input = h("input", {
    role: "combobox",
    "aria-controls": "options",
    "aria-label": title,
    placeholder: "Type to narrow the list",
    maxlength: 100,
    autofocus: true,
  });
  let [shown, place] = [[], 0];

  function narrow() {
    const typed = input.value.trim().toLowerCase();
    const words = typed.split(/\s+/);
    const rank = ({ name }) =>
      name.toLowerCase() === typed ? 0 : name.toLowerCase().startsWith(typed) ? 1 : 2;
    shown = options
      .filter(({ name, detail }) =>
        words.every((word) => `${name} ${detail ?? ""}`.toLowerCase().includes(word)),
      )
      .sort((a, b) => rank(a) - rank(b))
      .slice(0, MOST_SHOWN);
    if (own && typed && !shown.some((one) => rank(one) === 0)) shown.push(own(input.value.trim()));
    const item = (option, index) =>
      h(
        "li",
        { id: `option-${index}`, role: "option", onclick: () => choose(option) },
        h("strong", option.name),
        h("span.clip", option.detail),
        h("span.quiet", option.note),
      );
    fill(list, shown.map(item), !shown.length && h("li.quiet", "Nothing matches"));
    point(0);
  }

  function point(index) {
    place = Math.min(Math.max(index, 0), shown.length - 1);
    shown.forEach((_, at) => (list.children[at].ariaSelected = at === place));
    list.children[place]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", `option-${place}`);
  }

  function choose(option) {
    if (!option) return;
    element.close();
    element.remove(); // At once, or the next key would still go to its field.
    onPick(option.value);
  }

  input.addEventListener("input", narrow);
  input.addEventListener("keydown", (event) => {
    const act = {
      ArrowDown: () => point(place + 1),
      ArrowUp: () => point(place - 1),
      Enter: () => choose(shown[place]),
    }[event.key];
    if (!act || event.isComposing) return;
    event.preventDefault();
    act();
  });
  const element = dialog(title, input, list);
  element.classList.add("picker");
  narrow();
}
