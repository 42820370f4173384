// Twelve classes of time are too many to tell apart, so they share a few hues,
// which are custom properties in styles/base.css.

/** The hues in the legend's order, with what each stands for. @type {Record<string, string>} */
export const HUES = {
  storage: "Storage",
  admission: "Admission",
  mixed: "Admission or storage",
  response: "Response",
  queue: "Queue",
  auth: "Auth",
  other: "Other",
  unattributed: "Unattributed",
};

/** @param {string | undefined} name a class of time */
export const hueOfClass = (name) => (!name ? "unattributed" : Object.hasOwn(HUES, name) ? name : "other");

/** @param {string} cause */
export function hueOfCause(cause) {
  if (cause === "webhook") return "admission";
  if (cause === "startup") return "lifecycle";
  return cause === "benign" ? "unattributed" : hueOfClass(cause);
}

/** Adds up the rows' time by hue. @param {Row[]} rows */
export function timeByHue(rows) {
  /** @type {Map<string, number>} */
  const totals = new Map();
  for (const row of rows) {
    for (const part of row.bar ?? []) {
      const hue = hueOfClass(part.class);
      totals.set(hue, (totals.get(hue) ?? 0) + part.length);
    }
  }
  return totals;
}
