// Twelve classes of time are too many to tell apart, so they share a few hues,
// which are custom properties in styles/base.css.

/** The hues. A class of time that has none of its own takes "other". */
export const HUES = ["storage", "admission", "mixed", "response", "queue", "auth", "other", "unattributed"];

const NAMED = new Set(HUES);

/** As model.WordsFor has them. @type {Record<string, string>} */
const WORDS = { "": "unexplained", mixed: "admission or storage", call: "conversion webhooks or aggregated APIs" };

/** Names a class of time as explain does. @param {string} name */
export const labelOfClass = (name) => WORDS[name] ?? name;

/** @param {string | undefined} name a class of time */
export function hueOfClass(name) {
  if (!name) return "unattributed";
  return NAMED.has(name) ? name : "other";
}

/** @param {string} cause */
export function hueOfCause(cause) {
  if (cause === "webhook" || cause === "conversion") return "admission";
  if (cause === "startup") return "lifecycle";
  if (cause === "client") return "user-1";
  return cause === "benign" || cause === "unknown" ? "unattributed" : hueOfClass(cause);
}
