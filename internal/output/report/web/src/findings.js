import { h } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { clock, count, day, duration, number } from "./format.js";
import { hueOfCause } from "./hues.js";
import { prose, swatch } from "./parts.js";
import { overlaps, rangeOf, rowsOf } from "./select.js";
import { NO_FILTERS } from "./view.js";

/** @typedef {import("./view.js").Page} Page */

/** How many episodes a group lists until it is chosen. */
const PREVIEW = 3;

/** Selects a finding and zooms to it, or undoes that. @param {Page} page @param {number} place */
export function toggleFinding({ index, view, update }, place) {
  const finding = String(place + 1);
  const chosen = view.finding === finding ? {} : { finding, range: rangeOf(index, index.findings[place]) };
  update({ ...NO_FILTERS, trace: "", ...chosen });
}

/** The places of the findings that the view leaves. @param {Page} page @param {number[]} places */
function inView({ index, view }, places) {
  // A chosen finding sets the range. The others stay, as the way to the next one.
  if (view.finding) return places;
  return places.filter((place) => {
    const finding = index.findings[place];
    const onServer = () => rowsOf(index, finding).some((row) => String(row.server + 1) === view.server);
    return overlaps(finding, view.range) && (!view.server || onServer());
  });
}

/** @param {Page} page */
export function Findings(page) {
  const { index, view } = page;
  const list = useRef(/** @type {HTMLUListElement | null} */ (null));
  useLayoutEffect(() => {
    const chosen = list.current?.querySelector(".chosen");
    if (list.current && chosen instanceof HTMLElement) {
      const { scrollTop, clientHeight } = list.current;
      const hidden = chosen.offsetTop < scrollTop || chosen.offsetTop + chosen.offsetHeight > scrollTop + clientHeight;
      if (hidden) list.current.scrollTop = chosen.offsetTop;
    }
  }, [view.finding, view.group]);

  const groups = index.groups
    .map((group, place) => ({ group, place, episodes: inView(page, group.findings) }))
    .filter(({ episodes }) => episodes.length > 0);
  const shown = groups.reduce((sum, { episodes }) => sum + episodes.length, 0);
  const all = index.findings.length;
  return h(
    "section",
    { class: "card findings" },
    h(
      "header",
      null,
      h("h2", null, "Findings"),
      h(
        "span",
        { class: "quiet" },
        shown < all ? `${number(shown)} of ${number(all)}` : all > 1 && `${number(all)}, worst first`,
      ),
    ),
    h(
      "ul",
      { ref: list },
      groups.map((g) => h(g.group.findings.length > 1 ? Recurring : Single, { key: g.place, ...page, ...g })),
      groups.length === 0 &&
        h("li", { class: "empty" }, all > 0 ? "No finding in this selection." : "Nothing stands out."),
    ),
  );
}

/** @param {Finding} finding @param {string} aside @param {string} summary */
function heading(finding, aside, summary) {
  return [
    h(
      "span",
      { class: "title" },
      swatch(hueOfCause(finding.cause)),
      h("b", null, finding.title, " ", finding.severity === "failing" && h("em", { class: "tag failed" }, "failing")),
      h("small", null, aside),
    ),
    h("span", { class: "summary" }, summary),
  ];
}

/** @param {Page} page @param {Finding} finding */
const when = ({ view }, finding) => `${day(finding.start, view.zone)} ${clock(finding.start, view.zone, 8)}`;

/** @param {Page & {episodes: number[]}} props */
function Single({ episodes: [place], ...page }) {
  const finding = page.index.findings[place];
  const chosen = page.view.finding === String(place + 1);
  return h(
    "li",
    { class: chosen ? "chosen" : "" },
    h(
      "button",
      { class: "problem", "aria-pressed": chosen, onClick: () => toggleFinding(page, place) },
      heading(finding, when(page, finding), finding.summary),
    ),
    chosen && reasons(page, finding),
  );
}

/** @param {Page & {group: Group, place: number, episodes: number[]}} props */
function Recurring({ group, place, episodes, ...page }) {
  const { index, view, update } = page;
  const id = String(place + 1);
  const chosen = view.group === id;
  const unfolded = chosen || episodes.indexOf(Number(view.finding) - 1) >= PREVIEW || episodes.length === PREVIEW + 1;
  const listed = unfolded ? episodes : episodes.slice(0, PREVIEW);
  const toggle = () => update({ ...NO_FILTERS, range: view.finding ? null : view.range, group: chosen ? "" : id });
  const all = group.findings.length;
  return h(
    "li",
    { class: chosen ? "chosen" : "" },
    h(
      "button",
      { class: "problem", "aria-pressed": chosen, onClick: toggle },
      heading(
        index.findings[episodes[0]],
        `${episodes.length < all ? `${episodes.length} of ` : ""}${count(all, "time")}`,
        group.summary,
      ),
    ),
    chosen &&
      group.details &&
      h(
        "div",
        { class: "reasons" },
        group.details.map((text) => h("p", null, prose(text))),
      ),
    h(
      "ul",
      { class: "episodes" },
      listed.map((episode) => episodeItem(page, episode)),
      !unfolded &&
        episodes.length > PREVIEW &&
        h("li", null, h("button", { class: "more", onClick: toggle }, `${number(episodes.length - PREVIEW)} more`)),
    ),
  );
}

/** @param {Page} page @param {number} place */
function episodeItem(page, place) {
  const finding = page.index.findings[place];
  const chosen = page.view.finding === String(place + 1);
  return h(
    "li",
    { key: place, class: chosen ? "chosen" : "" },
    h(
      "button",
      { class: "episode", "aria-pressed": chosen, onClick: () => toggleFinding(page, place) },
      h("span", null, when(page, finding)),
      h("span", null, duration(finding.end - finding.start)),
      h("span", null, finding.held > 0 && count(finding.held, "request")),
    ),
    chosen && reasons(page, finding, finding.summary),
  );
}

const BASES = { measured: "The log times this cause.", inferred: "The cause is inferred: the log does not time it." };

/** @param {Page} page @param {Finding} finding @param {string} [summary] */
function reasons({ index, update }, finding, summary) {
  const evidence = finding.evidence?.map(({ what, file, line, rows }) =>
    h(
      "p",
      { class: "evidence" },
      rows ? h("button", { class: "link", onClick: () => update({ trace: index.rows[rows[0]].id }) }, what) : what,
      file && h("small", { title: file }, `${file.replace(/.*[/\\]/, "")}:${line}`),
    ),
  );
  return h(
    "div",
    { class: "reasons" },
    summary && h("p", null, summary),
    finding.details?.map((text) => h("p", null, prose(text))),
    finding.next && [h("h3", null, "Check next"), h("p", null, prose(finding.next))],
    h("h3", null, "Evidence"),
    h("p", { class: "quiet" }, BASES[finding.basis]),
    evidence,
  );
}
