import assert from "node:assert/strict";
import { test } from "node:test";
import { makeScale } from "../src/timeline/scale.js";
import { makeCharts } from "../src/traffic/columns.js";
import { covered, sumSeries } from "../src/traffic/figures.js";

// In each of 1,000 seconds, alice sends 99 requests of 1 ms and one of 50 ms that fails.
// From second 600 on, bob sends 400 more of 1 ms.
const latencies = [1, 50];
const buckets = Array.from({ length: 1000 }, (_, n) => ({ start: n * 1000, end: (n + 1) * 1000 }));
const series = [
  { name: "alice", server: 0, counts: buckets.map((_, n) => [n, 100, 1, 0, 0, 50, 149, 0, 99, 1, 1]) },
  { name: "bob", server: 1, counts: buckets.map((_, n) => [n, 400, 0, 0, 0, 1, 400, 0, 400]).slice(600) },
];
const tally = { step: 1000, buckets, series };

test("a range takes the whole of each bucket that it touches", () => {
  const range = { start: 598_500, end: 601_000 };
  const [alice, bob] = sumSeries(tally, range, latencies).map((sum) => sum.figures);
  assert.deepEqual([alice.requests, alice.failed, bob.requests], [300, 3, 400]);
  assert.deepEqual([alice.quantile(0.99), alice.quantile(0.995)], [1, 50]);
  assert.equal(alice.time, 3 * (99 * 1 + 50));
  assert.deepEqual(covered(tally, range), { start: 598_000, end: 601_000 });
});

test("columns of many buckets keep the rate, and lose no request", () => {
  const scale = makeScale([], { start: 0, end: 1_000_000 }, 400);
  const { users, totals, peaks } = makeCharts({ latencies, users: tally, servers: tally }, scale, null);
  assert.ok(users.columns.length < 140);
  assert.deepEqual([users.rates[0], users.rates.at(-1), peaks.rate], [100, 500, 500]);
  assert.deepEqual(
    users.layers.map((layer) => layer.name),
    ["bob", "alice"],
  );
  assert.equal(
    totals.sums.reduce((sum, figures) => sum + figures.requests, 0),
    1000 * 100 + 400 * 400,
  );
});
