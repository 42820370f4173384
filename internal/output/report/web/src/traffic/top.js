// The tables of `klogspan top`, for the selected range.

import { h } from "preact";
import { useMemo, useState } from "preact/hooks";
import { between, count, duration, latency, number, percent, rate, SECOND } from "../format.js";
import { cardHeader, plainTable, prose, useStillRange } from "../parts.js";
import { byRequests, covered, sumSeries } from "./figures.js";

/** @typedef {import("./figures.js").Sum} Sum */
/** @typedef {{seconds: number, requests: number}} Whole */

/** How many rows a table shows at first. */
const PREVIEW = 6;

/** @param {number} n @param {string} [name] a class for any number but 0 */
const countCell = (n, name = "") => h("td", { class: n > 0 ? name : "quiet" }, n > 0 ? number(n) : "–");

/** @param {Sum} sum */
const missesObjective = ({ series, figures }) => figures.quantile(0.99) > (series.objective ?? Infinity);

/** @param {Sum} sum @param {number} share */
const latencyCell = ({ figures }, share) =>
  figures.timed > 0 ? h("td", null, latency(figures.quantile(share))) : h("td", { class: "quiet" }, "–");

/** @param {Sum} sum */
function p99Cell(sum) {
  if (!missesObjective(sum)) return latencyCell(sum, 0.99);
  const title = `Over Kubernetes' objective of ${duration(sum.series.objective ?? 0)}`;
  return h("td", { class: "failed", title }, "▲ ", latency(sum.figures.quantile(0.99)));
}

/** @type {Record<string, (sum: Sum, whole: Whole) => import("preact").ComponentChildren>} */
const COLUMNS = {
  requests: ({ figures }) => countCell(figures.requests),
  share: ({ figures }, whole) => h("td", null, percent(figures.requests / whole.requests)),
  "per s": ({ figures }, whole) => h("td", null, rate(figures.requests / whole.seconds)),
  p50: (sum) => latencyCell(sum, 0.5),
  p99: p99Cell,
  max: (sum) => latencyCell(sum, 1),
  time: ({ figures }) => h("td", null, latency(figures.time)),
  "5xx": ({ figures }) => countCell(figures.failed, "failed"),
  429: ({ figures }) => countCell(figures.throttled, "failed"),
  "401/403": ({ figures }) => countCell(figures.denied),
};

/** @param {{id: string, title: string, columns: string[], sums: Sum[], whole: Whole}} props */
function Ranking({ id, title, columns, sums, whole }) {
  const [all, setAll] = useState(false);
  const shown = all ? sums : sums.slice(0, PREVIEW);
  const lines = shown.map((sum) => {
    const { name, detail = "" } = sum.series;
    return h(
      "tr",
      null,
      h("th", { scope: "row" }, name, " ", h("small", null, detail)),
      columns.map((column) => COLUMNS[column](sum, whole)),
    );
  });
  const more = all ? "Show fewer" : `${number(sums.length - PREVIEW)} more`;
  return h(
    "div",
    { class: `ranking ${id}` },
    plainTable([title, ...columns], lines),
    sums.length === 0 && h("p", { class: "quiet" }, "None in this range."),
    sums.length > PREVIEW && h("button", { class: "link", onClick: () => setAll(!all) }, more),
  );
}

/** @param {Traffic} traffic @param {Period | null} range */
function rank(traffic, range) {
  /** @param {Tally} tally */
  const sum = (tally) => sumSeries(tally, range, traffic.latencies).sort(byRequests);
  const [users, kinds, lists] = [sum(traffic.users), sum(traffic.kinds), sum(traffic.lists)];
  const slowest = kinds
    .filter(({ figures }) => figures.timed > 0)
    .map((kind) => ({ kind, p99: kind.figures.quantile(0.99), misses: Number(missesObjective(kind)) }))
    // A miss matters more than a slower LIST that is within its own objective.
    .sort((a, b) => b.misses - a.misses || b.p99 - a.p99)
    .map(({ kind }) => kind);
  const failing = kinds.filter(({ figures }) => figures.errors > 0).sort((a, b) => b.figures.errors - a.figures.errors);
  lists.sort((a, b) => b.figures.time - a.figures.time);
  return { users, slowest, failing, lists };
}

/** @param {import("../view.js").Page & {traffic: Traffic}} props */
export function Top({ view, traffic }) {
  const range = useStillRange(view.range);
  return useMemo(() => rankings(traffic, range, view.zone), [traffic, range, view.zone]);
}

/** @param {Traffic} traffic @param {Period | null} range @param {import("../format.js").Zone} zone */
function rankings(traffic, range, zone) {
  const { users, slowest, failing, lists } = rank(traffic, range);
  const period = covered(traffic.users, range);
  const requests = users.reduce((sum, { figures }) => sum + figures.requests, 0);
  const whole = { requests, seconds: (period.end - period.start) / SECOND };
  const remark =
    requests > 0
      ? `${count(requests, "request")} on all servers, ${rate(requests / whole.seconds)} a second · ${between(period, zone)}`
      : "No request ended in this range.";
  /** @param {string} id @param {string} title @param {Sum[]} sums @param {string[]} columns */
  const ranking = (id, title, sums, columns) => h(Ranking, { id, title, columns, sums, whole });
  return h(
    "section",
    { class: "card top" },
    cardHeader("All traffic", remark),
    requests > 0 &&
      h(
        "div",
        { class: "rankings" },
        ranking("users", "Heaviest clients", users, ["requests", "share", "per s", "p99", "5xx", "429"]),
        ranking("slowest", "Slowest requests", slowest, ["requests", "p50", "p99", "max"]),
        ranking("failing", "Most errors", failing, ["requests", "5xx", "429", "401/403"]),
        ranking("lists", "Unpaginated lists", lists, ["requests", "p99", "time"]),
      ),
    h(
      "p",
      { class: "remark" },
      slowest.some(missesObjective) && "▲ is over Kubernetes' latency objective. ",
      prose(traffic.covers),
    ),
  );
}
