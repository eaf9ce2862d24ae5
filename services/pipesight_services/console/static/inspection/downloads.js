// The report and the exports, with the review as it stands.

import { send } from "../api.js";
import { h } from "../dom.js";
import { sentence } from "../failure.js";
import { titleOf } from "../wording.js";
import { pick } from "./picker.js";

const FORMATS = [
  { name: "Report", detail: "One HTML page, to read or print", value: "html" },
  { name: "CSV", detail: "The observations, for a spreadsheet", value: "csv" },
  { name: "ISYBAU", detail: "XML with EN 13508-2 codes, and photos", value: "isybau" },
  { name: "PACP", detail: "The inspection and condition tables, and photos", value: "pacp" },
];

export function chooseDownload(survey, say) {
  const title = survey.inspection.review.sign_off ? "Download" : "Download (provisional: not signed off)";
  pick(title, FORMATS, (format) =>
    download(survey, format).catch((error) => say(`Not downloaded. ${sentence(error)}`, true)),
  );
}

async function download({ inspection, unsaved }, format) {
  if (unsaved.length) throw new Error("some edits have not been saved yet, and would be missing from it");
  const response = await send(`/v1/${inspection.name}/exports/${format}`);
  const [, name] = response.headers.get("content-disposition").match(/filename="(.*)"/);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: `${titleOf(inspection).replace(/\.[a-z]\w{1,3}$/i, "")}-${name}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
