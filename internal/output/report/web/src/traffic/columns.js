// Cuts the traffic into columns that are wide enough to draw.

import { SECOND } from "../format.js";
import { bucketOf, byRequests, Figures, sumSeries, touches } from "./figures.js";

/** @typedef {import("../timeline/scale.js").Scale} Scale */
/** @typedef {Period & {left: number, right: number, seconds: number}} Column */

const LEAST_WIDTH = 3;

/** So many users have a colour of their own, in styles/base.css. */
const STACKED_USERS = 4;

/**
 * Merges the buckets in sight into columns. places has each bucket's column, or -1.
 * @param {Tally} tally @param {Scale} scale
 */
function makeColumns({ buckets, step }, scale) {
  const width = step * Math.ceil(LEAST_WIDTH / (step * scale.speed));
  const sight = { start: scale.time(0), end: scale.time(scale.width) };
  const [first, last] = [buckets[0].start, buckets[buckets.length - 1].end];
  /** @type {Period[]} */
  const periods = [];
  const places = buckets.map((bucket) => {
    if (!touches(bucket, sight)) return -1;
    const end = Math.min(last, Math.ceil(bucket.end / width) * width);
    const previous = periods.at(-1);
    if (previous && bucket.start < previous.end) {
      previous.end = end;
    } else {
      periods.push({ start: Math.max(first, Math.floor(bucket.start / width) * width), end });
    }
    return periods.length - 1;
  });
  const columns = periods.map(({ start, end }) => {
    const left = Math.round(scale.x(start));
    return { start, end, left, right: Math.max(left + 1, Math.round(scale.x(end))), seconds: (end - start) / SECOND };
  });
  return { columns, places };
}

/**
 * Adds up some series in each column.
 * @param {ReturnType<typeof makeColumns>} grid @param {Series[]} series @param {number[]} [latencies] as for Figures
 */
function sumColumns({ columns, places }, series, latencies) {
  const sums = columns.map(() => new Figures(latencies));
  for (const one of series) {
    for (const counts of one.counts) {
      const place = places[bucketOf(counts)];
      if (place >= 0) sums[place].add(counts);
    }
  }
  return sums;
}

/** @param {ReturnType<typeof makeColumns>} grid @param {Series[]} series */
const ratesOf = (grid, series) => sumColumns(grid, series).map((sum, i) => sum.requests / grid.columns[i].seconds);

/** The values of the timeline's charts. Rates are per second. @param {Traffic} traffic @param {Scale} scale @param {Period | null} range */
export function makeCharts(traffic, scale, range) {
  const byUser = makeColumns(traffic.users, scale);
  const ranked = sumSeries(traffic.users, range).sort(byRequests);
  const named = ranked.slice(0, STACKED_USERS).filter(({ series }) => !series.rest);
  const rest = traffic.users.series.filter((one) => !named.some(({ series }) => series === one));
  const layers = named.map(({ series }, i) => ({
    name: series.name,
    hue: `user-${i + 1}`,
    rates: ratesOf(byUser, [series]),
  }));
  if (ranked.length > named.length) layers.push({ name: "all others", hue: "user-rest", rates: ratesOf(byUser, rest) });
  const rates = byUser.columns.map((_, i) => layers.reduce((sum, layer) => sum + layer.rates[i], 0));

  const byServer = makeColumns(traffic.servers, scale);
  const sums = sumColumns(byServer, traffic.servers.series, traffic.latencies);
  const p99s = sums.map((sum) => sum.quantile(0.99));
  const errors = sums.map((sum, i) => sum.errors / byServer.columns[i].seconds);
  const serverRates = new Map(traffic.servers.series.map((one) => [one.server, ratesOf(byServer, [one])]));

  return {
    users: { columns: byUser.columns, layers, rates },
    totals: { columns: byServer.columns, sums, p99s, serverRates },
    peaks: {
      rate: Math.max(0, ...rates),
      p99: Math.max(0, ...p99s),
      errors: Math.max(0, ...errors),
      serverRate: Math.max(0, ...[...serverRates.values()].map((one) => Math.max(0, ...one))),
    },
  };
}

/** @typedef {ReturnType<typeof makeCharts>} Charts */

/** A silence shorter than this is a part of the traffic around it, and is never squeezed. */
const LONGEST_SILENCE = 10 * 60 * SECOND;

/** The stretches of time that have traffic. @param {Traffic | undefined} traffic */
export function stretchesWithTraffic(traffic) {
  /** @type {Period[]} */
  const stretches = [];
  for (const { start, end } of traffic?.servers.buckets ?? []) {
    const last = stretches.at(-1);
    if (last && start - last.end < LONGEST_SILENCE) last.end = end;
    else stretches.push({ start, end });
  }
  return stretches;
}
