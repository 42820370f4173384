import { h } from "preact";
import { useMemo } from "preact/hooks";
import { count, number, placeName, programName, serverName, zoneName } from "../format.js";
import { useSize } from "../parts.js";
import { rowOverlaps } from "../select.js";
import { makeCharts, stretchesWithTraffic } from "../traffic/columns.js";
import { axis, makeTicks } from "./axis.js";
import { flags, makeBands } from "./bands.js";
import { CHARTS_HEIGHT, chartLabels, usersHeading } from "./charts.js";
import { HEADING_HEIGHT, heightOfLanes, layOut, startsNode } from "./layout.js";
import { Legend } from "./legend.js";
import { Plot } from "./plot.js";
import { extent, joinBusy, makeScale, moveRange } from "./scale.js";

/** @typedef {import("../view.js").Page} Page */

const LEAST_WIDTH = 120;

/** How many of the selected rows of each server are requests, and how many are not. @param {Index} index @param {Row[]} rows */
function countByServer(index, rows) {
  const counts = index.servers.map(() => ({ requests: 0, others: 0 }));
  for (const row of rows) {
    if (row.kind === "request") counts[row.server].requests++;
    else counts[row.server].others++;
  }
  return counts;
}

/** @param {Page} page @param {import("./layout.js").Lane} lane @param {{requests: number, others: number}} selected */
function laneLabel({ index, view, update }, { server: place, top, height }, { requests, others }) {
  const server = index.servers[place];
  const id = String(place + 1);
  const heading = { class: "heading", style: { top: `${top - HEADING_HEIGHT}px` } };
  const [worst] = index.diagnoses;
  const isCulprit = worst?.culprit === server.place && worst.severity !== "harmless";
  const listed = requests > 0 ? count(requests, "request") : count(others, "trace");
  return [
    startsNode(index.servers, place) &&
      h("div", heading, h("b", null, placeName(server)), isCulprit && h("em", { class: "tag failed" }, "culprit")),
    h(
      "button",
      {
        class: "lane",
        style: { top: `${top}px`, height: `${height}px` },
        title: `${serverName(server)}: ${listed} in the table`,
        "aria-pressed": view.server === id,
        onClick: () => update({ server: view.server === id ? "" : id }),
      },
      h("span", null, programName(server)),
      h("small", null, requests + others > 0 && number(requests || others)),
    ),
  ];
}

/** The rows, and the stretches of traffic as if they were rows, so that neither is squeezed. @param {Index} index @param {Row[]} rows */
function toScale(index, rows) {
  /** @type {import("./scale.js").Drawn[]} */
  const stretches = stretchesWithTraffic(index.traffic).map(({ start, end }) => {
    return { kind: "request", start, length: end - start, bar: [] };
  });
  return joinBusy(stretches.concat(rows).sort((a, b) => a.start - b.start));
}

/** @param {Page & {selection: import("../select.js").Selection, open: Row | undefined, theme: string}} props */
export function Timeline({ selection, open, theme, ...page }) {
  const { index, view, update } = page;
  const { range } = view;
  const ruler = useSize();
  const width = Math.max(LEAST_WIDTH, ruler.width);
  const area = useMemo(() => ({ top: index.traffic ? CHARTS_HEIGHT : 0, height: heightOfLanes(index) }), [index]);

  // Watches last for minutes and would bury the rest, so they are drawn only when they are all that is selected.
  const withStreams = selection.rows.length > 0 && selection.rows.every((row) => row.stream);
  const rows = useMemo(() => index.rows.filter((row) => withStreams || !row.stream), [index, withStreams]);
  const scaled = useMemo(() => toScale(index, rows), [rows]);
  const whole = useMemo(() => makeScale(scaled, extent(scaled), width), [scaled, width]);
  const drawn = useMemo(() => rows.filter((row) => rowOverlaps(row, range)), [rows, range]);
  const scale = useMemo(() => {
    if (!range) return whole;
    const inRange = scaled.filter((row) => rowOverlaps(row, range));
    return makeScale(inRange, range, width);
  }, [whole, range]);
  const measured = ruler.width > 0;
  const lanes = useMemo(() => layOut(index.servers, measured ? drawn : [], scale, area), [drawn, scale, measured]);
  const charts = useMemo(() => index.traffic && makeCharts(index.traffic, scale, range), [scale]);
  const scene = useMemo(
    () => ({
      scale,
      lanes,
      charts,
      height: area.top + area.height,
      bands: makeBands(page, scale),
      ticks: makeTicks(scale, view.zone),
      mask: selection.mask,
    }),
    [lanes, selection, view.zone],
  );
  const counts = useMemo(() => countByServer(index, selection.rows), [selection]);

  /** @param {import("./plot.js").Move} how @param {unknown} [gesture] */
  const move = (how, gesture) => update({ range: moveRange(whole, range, how) }, gesture);
  /** @param {string} text @param {string} label @param {number} factor */
  const zoomButton = (text, label, factor) =>
    h(
      "button",
      { title: label, "aria-label": label, "aria-disabled": factor < 1 && !range, onClick: () => move({ factor }) },
      text,
    );

  return h(
    "section",
    { class: "card timeline" },
    h(
      "header",
      null,
      h("h2", null, "Timeline"),
      h("span", { class: "quiet hint" }, "Stacked bars waited at the same time. Drag to zoom, click a bar to open it."),
      h(
        "div",
        { class: "choice" },
        zoomButton("−", "Zoom out", 0.5),
        zoomButton("+", "Zoom in", 2),
        zoomButton("All", "Show all", 0),
      ),
    ),
    h(
      "div",
      { class: "ruler" },
      h(
        "div",
        { class: "labels" },
        h("span", null, zoneName(scale.time(0), view.zone)),
        h("span", null, scene.bands.length > 0 && "Requests held"),
      ),
      h("div", { ref: ruler.ref }, axis(scene.ticks), flags(page, scene.bands)),
    ),
    h(
      "div",
      { class: "lanes" },
      h(
        "div",
        { class: "labels" },
        charts && [usersHeading(charts), chartLabels(charts)],
        lanes.map((lane) => laneLabel(page, lane, counts[lane.server])),
      ),
      h(Plot, { ...page, scene, open, theme, move }),
    ),
    h(Legend, { index, selected: selection.rows, scene }),
  );
}
