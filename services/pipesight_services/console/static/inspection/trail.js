// Who made which edit, and when.

import { call } from "../api.js";
import { dialog, fill, h } from "../dom.js";
import { sentence } from "../failure.js";
import { capital, clock, seconds, when } from "../wording.js";
import { pipeChanges } from "./details.js";
import { describe } from "./fields.js";

export async function showTrail({ inspection }) {
  const content = h(".trail", h("p.quiet", "Loading…"));
  dialog("History", content).classList.add("wide");
  try {
    const [entries, request] = [[], { name: inspection.name, page_size: 1000 }];
    do {
      const page = await call("ListTrail", request);
      entries.push(...page.entries);
      request.page_token = page.next_page_token;
    } while (request.page_token);
    fill(
      content,
      entries.length
        ? h("table", entries.reverse().map(row))
        : h("p.quiet", "Nobody has edited this survey."),
    );
  } catch (error) {
    fill(content, h("p.problem", sentence(error)));
  }
}

const row = (entry) =>
  h(
    "tr",
    h("td.quiet", String(entry.number)),
    h("td.quiet", when(entry.time)),
    h("td", { title: `Token ${entry.token_id}` }, entry.reviewer),
    h("td", deed(entry)),
  );

function deed({ edit, after, gap, pipe_before }) {
  const what = after && `${after.label} at ${clock(seconds(after.key_time))}`;
  if (edit.change) return `${capital(what)}: ${describe(after, edit.change.fields)}`;
  if (edit.add) return `Added ${what}`;
  if (edit.pipe) return `The pipe's details: ${pipeChanges(pipe_before, edit.pipe)}`;
  if (edit.undo) return `Undid number ${edit.undo}`;
  if (gap) return `Acknowledged the gap at ${clock(seconds(gap.start))}`;
  return edit.sign_off ? "Signed off" : "Reopened";
}
