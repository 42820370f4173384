// The bands that mark when requests were held up, and their flags.

import { h } from "preact";
import { count, number } from "../format.js";
import { hueOfCause } from "../hues.js";
import { chosenFindings, overlaps, toggle } from "../select.js";

/** @typedef {import("../view.js").Page} Page */

/**
 * What a band stands for.
 * @typedef {object} Subject
 * @property {"finding" | "diagnosis"} sort
 * @property {number} place
 * @property {Period} period
 * @property {string} title
 * @property {string} summary
 * @property {number} held
 * @property {string} hue
 * @property {boolean} faded
 */

/** @typedef {{text: string, left: number, width: number}} Flag */
/** @typedef {Subject & {left: number, right: number, flag: Flag}} Band */

const CHARACTER_WIDTH = 6.8;

/**
 * A band for each of a diagnosis's findings that held requests. Each has the diagnosis's title,
 * since a finding's own names only a symptom. Symptoms of several kinds in one episode, as a
 * starved server has, share one band until the reader chooses among them.
 * @param {Index} index @param {number} place @param {Set<Finding>} chosen @returns {Subject[]}
 */
function subjectsOf({ diagnoses, findings }, place, chosen) {
  const diagnosis = diagnoses[place];
  const { title, summary, episodes, victims = 0 } = diagnosis;
  const holding = diagnosis.findings.filter((n) => findings[n].held > 0 && findings[n].cause !== "benign");
  const isMixed = new Set(holding.map((n) => findings[n].cause)).size > 1;
  const chosenHere = diagnosis.findings.filter((n) => chosen.has(findings[n])).length;
  const isPartlyChosen = chosenHere > 0 && chosenHere < diagnosis.findings.length;

  if (isMixed && episodes <= 1 && !isPartlyChosen) {
    const hue = hueOfCause(diagnosis.cause === "noisy-client" ? "client" : "other");
    const faded = chosen.size > 0 && chosenHere === 0;
    return [{ sort: "diagnosis", place, period: diagnosis, title, summary, held: victims, hue, faded }];
  }
  return holding.map((n) => {
    const finding = findings[n];
    return {
      sort: "finding",
      place: n,
      period: finding,
      title: isMixed ? finding.title : title,
      summary: finding.summary,
      held: finding.held,
      hue: hueOfCause(finding.cause),
      faded: chosen.size > 0 && !chosen.has(finding),
    };
  });
}

/** As much of a subject's name as fits its band, and at least the number of requests. @param {Subject} subject @param {number} left @param {number} right */
function flagOf({ title, held }, left, right) {
  const texts = [`${title} · ${count(held, "request")}`, count(held, "request")];
  const text = texts.find((one) => one.length * CHARACTER_WIDTH + 12 < right - left) ?? number(held);
  const width = Math.max(right - left, text.length * CHARACTER_WIDTH + 7);
  return { text, width, left: Math.max(0, (left + right - width) / 2) };
}

/** @param {Flag} a @param {Flag} b */
const collide = (a, b) => a.left <= b.left + b.width && b.left <= a.left + a.width;

/**
 * Where flags would overlap, the room goes to those that are chosen, and then to the worst.
 * @param {Page} page @param {import("./scale.js").Scale} scale
 */
export function makeBands({ index, view }, scale) {
  const chosen = new Set(chosenFindings(index, view));
  const subjects = index.diagnoses.flatMap((_, place) => subjectsOf(index, place, chosen));
  /** @type {Band[]} */
  const bands = [];
  for (const subject of subjects.sort((a, b) => Number(a.faded) - Number(b.faded))) {
    if (!overlaps(subject.period, view.range)) continue;
    const left = Math.max(0, Math.round(scale.x(subject.period.start)));
    const right = Math.max(left + 2, Math.min(scale.width, Math.round(scale.x(subject.period.end))));
    const flag = flagOf(subject, left, right);
    if (!bands.some((band) => collide(band.flag, flag))) bands.push({ ...subject, left, right, flag });
  }
  return bands;
}

/** @param {Page} page @param {Band[]} bands */
export function flags(page, bands) {
  return bands.map(({ sort, place, summary, hue, faded, flag }) =>
    h(
      "button",
      {
        key: `${sort} ${place}`,
        class: `flag ${hue}${faded ? " faded" : ""}`,
        style: { left: `${flag.left}px`, width: `${flag.width}px` },
        title: summary,
        tabIndex: -1, // the list of findings does the same
        onClick: () => toggle(page, sort, place),
      },
      flag.text,
    ),
  );
}
