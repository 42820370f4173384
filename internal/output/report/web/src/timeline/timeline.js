import { h } from "preact";
import { useMemo } from "preact/hooks";
import { toggleFinding } from "../findings.js";
import { count, number, serverName } from "../format.js";
import { HUES, hueOfCause, timeByHue } from "../hues.js";
import { swatch, useSize } from "../parts.js";
import { chosenFindings, overlaps, rowOverlaps } from "../select.js";
import { axis, makeTicks } from "./axis.js";
import { layOut } from "./layout.js";
import { Plot } from "./plot.js";
import { extent, makeScale, moveRange } from "./scale.js";

/** @typedef {import("../view.js").Page} Page */
/** @typedef {import("./draw.js").Band} Band */

const LEAST_WIDTH = 120;

/** The findings that held requests up, as bands. @param {Page} page @param {import("./scale.js").Scale} scale @returns {Band[]} */
function makeBands({ index, view }, scale) {
  const chosen = new Set(chosenFindings(index, view));
  return index.findings.flatMap((finding, place) => {
    if (finding.held === 0 || finding.cause === "benign" || !overlaps(finding, view.range)) return [];
    const left = Math.max(0, Math.round(scale.x(finding.start)));
    const right = Math.max(left + 2, Math.min(scale.width, Math.round(scale.x(finding.end))));
    return [{ place, finding, left, right, faded: chosen.size > 0 && !chosen.has(finding) }];
  });
}

/** A flag over each band, with the number of requests that it held. The worst get the room. @param {Page} page @param {Band[]} bands */
function flags(page, bands) {
  /** @type {{left: number, right: number}[]} */
  const taken = [];
  return bands
    .toSorted((a, b) => Number(a.faded) - Number(b.faded))
    .flatMap(({ place, finding, faded, ...band }) => {
      const long = `${finding.title} · ${count(finding.held, "request")}`;
      const text = long.length * 6.5 + 12 < band.right - band.left ? long : number(finding.held);
      const width = Math.max(band.right - band.left, text.length * 6.5 + 7);
      const left = Math.max(0, (band.left + band.right - width) / 2);
      if (taken.some((other) => left < other.right + 1 && left + width + 1 > other.left)) return [];
      taken.push({ left, right: left + width });
      return h(
        "button",
        {
          key: place,
          class: `flag ${hueOfCause(finding.cause)}${faded ? " faded" : ""}`,
          style: { left: `${left}px`, width: `${width}px` },
          title: finding.summary,
          tabIndex: -1, // the list of findings does the same
          onClick: () => toggleFinding(page, place),
        },
        text,
      );
    });
}

/** @param {Page} page @param {import("./layout.js").Lane} lane */
function laneLabel({ index, view, update }, { server: place, height, requests }) {
  const server = index.servers[place];
  const id = String(place + 1);
  return h(
    "button",
    {
      key: id,
      class: "lane",
      style: { height: `${height}px` },
      title: `${server.service} ${serverName(server)}`,
      "aria-pressed": view.server === id,
      onClick: () => update({ server: view.server === id ? "" : id }),
    },
    h("b", null, serverName(server)),
    h("small", null, requests > 0 ? count(requests, "request") : server.service),
  );
}

/** Names the colours, with their shares of the selected requests' time, and the marks. @param {{selected: Row[], drawn: Row[], squeezed: boolean}} props */
function Legend({ selected, drawn, squeezed }) {
  const shares = useMemo(() => timeByHue(selected.filter((row) => row.kind === "request" && !row.stream)), [selected]);
  const total = [...shares.values()].reduce((sum, length) => sum + length, 0);
  const { hues, kinds, failures } = useMemo(
    () => ({
      hues: timeByHue(drawn),
      kinds: new Set(drawn.map((row) => row.kind)),
      failures: drawn.some((row) => row.bar && row.error),
    }),
    [drawn],
  );
  const visible = Math.max(0, ...hues.values()) / 200;
  return h(
    "footer",
    { class: "legend" },
    Object.entries(HUES).map(([hue, label]) => {
      const share = Math.round((100 * (shares.get(hue) ?? 0)) / total);
      const title = "Share of the selected requests' time";
      return (
        (share > 0 || (hues.get(hue) ?? 0) > visible) &&
        h("span", { title }, swatch(hue), label, share > 0 && h("b", null, `${share}%`))
      );
    }),
    h(
      "span",
      { class: "marks" },
      squeezed && h("span", null, swatch("squeezed"), "Not to scale"),
      failures && h("span", null, swatch("failure"), "Failed"),
      /** @type {const} */ (["startup", "shutdown", "incident"]).map(
        (kind) => kinds.has(kind) && h("span", null, swatch(kind), h("span", { class: "kind" }, kind)),
      ),
    ),
  );
}

/** @param {Page & {selected: Row[], open: Row | undefined, theme: string}} props */
export function Timeline({ selected, open, theme, ...page }) {
  const { index, view, update } = page;
  const body = useSize();
  const ruler = useSize();
  const width = Math.max(LEAST_WIDTH, ruler.width);

  // Watches last for minutes and would bury the rest, so they are drawn only when they are all that is selected.
  const withStreams = selected.length > 0 && selected.every((row) => row.stream);
  const rows = useMemo(
    () => (withStreams ? index.rows : index.rows.filter((row) => !row.stream)),
    [index, withStreams],
  );
  const whole = useMemo(() => makeScale(rows, extent(rows), width), [rows, width]);
  const drawn = useMemo(() => rows.filter((row) => rowOverlaps(row, view.range)), [rows, view.range]);
  const scale = useMemo(
    () => (view.range ? makeScale(drawn, view.range, width) : whole),
    [whole, drawn, view.range, width],
  );
  const lanes = useMemo(() => (body.height > 0 ? layOut(drawn, scale, body.height) : []), [drawn, scale, body.height]);
  const scene = useMemo(
    () => ({
      scale,
      lanes,
      height: Math.max(
        body.height,
        lanes.reduce((sum, lane) => sum + lane.height, 0),
      ),
      bands: makeBands(page, scale),
      ticks: makeTicks(scale, view.zone),
      selected: selected.length < index.rows.length ? new Set(selected) : null,
    }),
    [scale, lanes, selected, view.zone],
  );

  /** @param {import("./plot.js").Move} how @param {boolean} [passing] */
  const move = (how, passing) => update({ range: moveRange(whole, view.range, how) }, passing);
  /** @param {string} text @param {string} label @param {number} factor */
  const zoomButton = (text, label, factor) =>
    h(
      "button",
      { title: label, "aria-label": label, disabled: factor < 1 && !view.range, onClick: () => move({ factor }) },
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
        h("span", null, view.zone === "utc" ? "UTC" : "Local time"),
        h("span", null, "Requests held"),
      ),
      h("div", { ref: ruler.ref }, axis(scene.ticks), flags(page, scene.bands)),
    ),
    h(
      "div",
      { class: "lanes", ref: body.ref },
      h(
        "div",
        { class: "labels" },
        lanes.map((lane) => laneLabel(page, lane)),
      ),
      h(Plot, { ...page, scene, open, theme, move }),
    ),
    h(Legend, { selected, drawn, squeezed: scale.gaps.length > 0 }),
  );
}
