// An observation's typed fields: how each is shown, and read back.

import { SIZE_UNITS, UNITS, clock, codeName, hours, place, seconds, sizeName } from "../wording.js";

const NUMBER = String.raw`([-+]?(?:\d+(?:\.\d*|,\d\d?)?|\.\d+))\s*`;

/** `read` gives the value for the API, and throws if the text is not one. An empty text clears the field. */
export const FIELDS = {
  distance: { title: "Distance", key: "D", hint: "unknown", show: place, read: readDistance },
  end_distance: { title: "End", key: "E", hint: "if it is long", show: place, read: readDistance },
  clock: { title: "Clock", key: "O", hint: "like 10-2", show: hours, read: readClock },
  size: { title: "Size", key: "S", hint: "like 5 mm", show: sizeName, read: readSize },
  grades: { title: "Grade", key: "G", show: showGrade, read: readGrade },
  remark: { title: "Remark", key: "M", hint: "", show: (text) => text, read: (text) => text },
};
export const TOP_GRADES = { STANDARD_PACP: 5, STANDARD_CJJ_181: 4 };

/** A list with this standard's entry replaced, or removed. */
export const withEntry = (entries, standard, entry) => [
  ...entries.filter((one) => one.standard !== standard),
  ...(entry ? [{ ...entry, standard }] : []),
];

export function describe(observation, fields) {
  const words = {
    decision: (value) => value.replace("DECISION_", "").toLowerCase(),
    codes: (codes) => codes.map(codeName).join(" "),
    grades: (grades) => grades.map((grade) => grade.value).join(" "),
    box: (box) => box && "drawn",
    key_time: (time) => clock(seconds(time)),
  };
  const one = (name) => {
    const value = (words[name] ?? FIELDS[name]?.show ?? String)(observation[name] ?? undefined);
    return name === "decision" ? value : `${name.replace("_", " ")} ${value ? `“${value}”` : "cleared"}`;
  };
  return fields.map(one).join(", ");
}

function measure(text, units, example) {
  const names = Object.values(units).join("|");
  const parts = text
    .toLowerCase()
    .replace(/°|degrees?/, "deg")
    .match(`^${NUMBER}(${names})?$`);
  if (!parts) throw new Error(`type it like ${example}`);
  return {
    value: Number(parts[1].replace(",", ".")),
    unit: Object.keys(units).find((key) => units[key] === parts[2]),
  };
}

function readDistance(text, { observation }) {
  if (!text) return null;
  const { value, unit } = measure(text, UNITS, "12.4, 12.4 m or 40 ft");
  return { value, unit: unit ?? observation.distance?.unit };
}

function readSize(text, { observation }) {
  if (!text) return null;
  const { value, unit = observation.size?.unit } = measure(text, SIZE_UNITS, "5 mm, 2 in, 20 % or 30 deg");
  if (!unit) throw new Error("add a unit: mm, in, % or deg");
  return { value, unit };
}

function readClock(text) {
  if (!text) return null;
  const parts = text.match(/^(0?[1-9]|1[0-2])(?:\s*(?:[-–\s]|to)\s*(0?[1-9]|1[0-2]))?$/);
  if (!parts) throw new Error("type an hour from 1 to 12, or a range like 10-2");
  return { from_hour: Number(parts[1]), to_hour: parts[2] && Number(parts[2]) };
}

function showGrade(grades, _, standard) {
  return String(grades.find((grade) => grade.standard === standard)?.value ?? "");
}

function readGrade(text, { observation }, standard) {
  if (text && !(/^[1-9]$/.test(text) && text <= TOP_GRADES[standard])) {
    throw new Error(`grades run from 1 to ${TOP_GRADES[standard]}`);
  }
  return withEntry(observation.grades, standard, text && { value: Number(text) });
}
