// The first screen: the worst diagnosis in full, and a line for each of the others.

import { h } from "preact";
import { useRef, useState } from "preact/hooks";
import { between, count, duration, number, zoneName } from "./format.js";
import { Warnings } from "./header.js";
import { prose, sourceLink } from "./parts.js";
import { toggle } from "./select.js";

/** @typedef {import("./view.js").Page} Page */
/** @typedef {import("preact").ComponentChildren} Children */

/** So many further diagnoses are listed at first, if they are serious or there is no other. */
const PREVIEW = 3;

const BASES = {
  measured: "The logs measure or state this cause.",
  inferred: "This cause was worked out from what else happened. No line states it.",
};

/** @param {{text: string}} props */
function Command({ text }) {
  const code = useRef(/** @type {HTMLElement | null} */ (null));
  const [label, setLabel] = useState("Copy");
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setLabel("Copied");
    } catch {
      // Browsers give no clipboard to a page that is served over plain HTTP.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      setLabel("Selected");
    }
  }
  return h(
    "div",
    { class: "command" },
    h("code", { ref: code }, text),
    h("button", { onClick: copy, onBlur: () => setLabel("Copy"), "aria-live": "polite" }, label),
  );
}

/** @param {string} name @param {string} title @param {Children[]} items nothing is shown if there are none */
function part(name, title, items) {
  const shown = items.filter(Boolean);
  return shown.length > 0 && h("section", { class: name }, h("h3", null, title), shown);
}

/** @param {Severity | Index["status"]} severity */
const severityTag = (severity) => h("em", { class: `severity is-${severity}` }, severity);

/** The fields that scripts read in explain's JSON, by the same names. @param {Page} page @param {Diagnosis} diagnosis */
function fields({ view }, diagnosis) {
  const { cause, culprit, cluster, alternatives, basis, start, end, episodes, victims = 0, requests } = diagnosis;
  /** @param {string} name @param {Children} value @param {string} [title] */
  const field = (name, value, title) => value && h("div", { title }, h("dt", null, name), h("dd", null, value));
  const length = episodes <= 1 && end - start >= 1000 ? ` (${duration(end - start)})` : "";
  const hit = requests ? `${number(victims)} of ${count(requests, "request")}` : count(victims, "request");
  return h(
    "dl",
    { class: "fields" },
    field("Root cause", cause),
    field("Culprit", culprit),
    field("Could be", alternatives?.join(", "), "The logs cannot rule these out"),
    field("Cluster", cluster),
    field("Basis", basis, BASES[basis]),
    field("Hit", victims > 0 && hit, "Slow or failed, of all the requests of that time"),
    field("When", `${between({ start, end }, view.zone)} ${zoneName(start, view.zone)}${length}`),
  );
}

/** @param {Page} page @param {number} place @param {Children} heading */
function body(page, place, heading) {
  const diagnosis = page.index.diagnoses[place];
  const { chain = [], evidence = [], ruledOut = [] } = diagnosis;
  const chosen = page.view.diagnosis === String(place + 1);
  const show = () => {
    toggle(page, "diagnosis", place);
    if (!chosen) document.querySelector(".timeline")?.scrollIntoView({ block: "nearest" });
  };
  const links = chain.map((text) => h("li", null, prose(text)));
  return h(
    "div",
    { class: "diagnosis" },
    h(
      "div",
      { class: "what" },
      heading,
      fields(page, diagnosis),
      // The summary is the chain in one sentence.
      links.length > 1
        ? h("ol", { class: "chain", "aria-label": "The cause, and what it led to" }, links)
        : h("p", { class: "summary" }, prose(diagnosis.summary)),
    ),
    h(
      "div",
      { class: "action" },
      part("next", "Next step", [
        diagnosis.next && h("p", null, prose(diagnosis.next)),
        diagnosis.command && h(Command, { text: diagnosis.command }),
      ]),
      h(
        "p",
        { class: "links" },
        h("button", { class: "link show", onClick: show }, chosen ? "Show everything" : "Show on the timeline"),
        diagnosis.link && h("a", { class: "link", href: diagnosis.link, rel: "noreferrer" }, "Open in Jaeger"),
      ),
      part(
        "ruled-out",
        "Ruled out",
        ruledOut.map(({ cause, why }) => h("p", null, h("b", null, cause), ": ", prose(why))),
      ),
    ),
    part(
      "evidence",
      "Evidence",
      evidence.map((one) => h("p", null, prose(one.what), " ", sourceLink(page, one))),
    ),
  );
}

/** @param {Page & {place: number}} props */
function Further({ place, ...page }) {
  const { severity, title, summary } = page.index.diagnoses[place];
  const [open, setOpen] = useState(false);
  return h(
    "details",
    { onToggle: (event) => setOpen(/** @type {HTMLDetailsElement} */ (event.target).open) },
    h("summary", null, severityTag(severity), h("b", null, title), !open && h("span", { class: "quiet" }, summary)),
    open && body(page, place, null),
  );
}

/** Returns "2 minor, 1 harmless". @param {Severity[]} severities */
function countSeverities(severities) {
  const counts = [...new Set(severities)].map((one) => `${number(severities.filter((s) => s === one).length)} ${one}`);
  return counts.join(", ");
}

/** @param {Page} page */
export function Diagnoses(page) {
  const { status, verdict = [], diagnoses } = page.index;
  const [all, setAll] = useState(false);
  const leads = diagnoses.length > 0 && diagnoses[0].severity !== "harmless";
  const further = diagnoses.map((_, place) => place).slice(leads ? 1 : 0);
  const serious = further.filter((place) => ["failing", "degraded"].includes(diagnoses[place].severity));
  const preview = (leads ? serious : further).slice(0, PREVIEW);
  const listed = all ? further : preview;
  const unlisted = further.slice(listed.length).map((place) => diagnoses[place].severity);
  /** @param {string} text */
  const headline = (text) => h("h1", null, severityTag(status), " ", prose(text));
  const preface = verdict.length > 0 && h("p", { class: "preface" }, verdict.join(" "));
  const plainVerdict = [headline(verdict[0] ?? ""), h("p", { class: "summary" }, prose(verdict.slice(1).join(" ")))];
  return h(
    "section",
    { class: `card verdict is-${status}`, "aria-label": "Verdict" },
    leads ? body(page, 0, [preface, headline(diagnoses[0].title)]) : h("div", { class: "plain" }, plainVerdict),
    h(Warnings, page),
    listed.map((place) => h(Further, { key: place, place, ...page })),
    unlisted.length > 0 &&
      h("button", { class: "link more", onClick: () => setAll(true) }, `Show the rest: ${countSeverities(unlisted)}`),
  );
}
