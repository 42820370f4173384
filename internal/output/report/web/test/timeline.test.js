import assert from "node:assert/strict";
import { test } from "node:test";
import { DAY, HOUR } from "../src/format.js";
import { makeTicks } from "../src/timeline/axis.js";
import { layOut } from "../src/timeline/layout.js";
import { extent, joinBusy, makeScale, moveRange } from "../src/timeline/scale.js";

const ZERO = Date.parse("2025-03-14T09:26:00Z");
const WIDTH = 900;

const request = (start, length, server = 0) => ({ kind: "request", start: ZERO + start, length, server, bar: [] });
const scaleOf = (rows) => makeScale(rows, extent(rows), WIDTH);
const servers = (n) => Array.from({ length: n }, () => ({ place: "cp1", service: "kube-apiserver" }));
const lanesOf = (rows, n = 1) => layOut(servers(n), rows, scaleOf(rows), { top: 0, height: 300 });
const near = (got, want, slack) => assert.ok(Math.abs(got - want) <= slack, `got ${got}, want ${want}`);

test("requests months apart are drawn wide, and at one speed", () => {
  const rows = [request(0, 600), request(40 * DAY, 1200), request(40 * DAY + HOUR, 600), request(200 * DAY, 600)];
  const scale = scaleOf(rows);
  const widths = rows.map((row) => scale.x(row.start + row.length) - scale.x(row.start));
  assert.equal(scale.gaps.length, 3);
  assert.ok(widths[0] > 100);
  near(widths[1], 2 * widths[0], 0.01);
  near(scale.segments.at(-1).right, WIDTH, 7);
});

test("the starts of a crash loop are drawn to scale", () => {
  const start = (at) => ({ kind: "startup", start: ZERO + at, length: 300, error: "bad flag" });
  const rows = [request(0, 2), start(600), start(2200), start(7600)];
  const scale = scaleOf(rows);
  for (const row of rows.slice(1)) assert.ok(scale.x(row.start + row.length) - scale.x(row.start) > 30);
});

test("steady traffic is not cut", () => {
  assert.deepEqual(scaleOf(Array.from({ length: 100 }, (_, i) => request(i * 3000, 600))).gaps, []);
});

test("a later pixel is a later time, whatever the rows", () => {
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
  for (let round = 0; round < 500; round++) {
    let time = 0;
    const rows = Array.from({ length: 1 + random() * 30 }, () => {
      time += 10 ** (random() * 10);
      const row = request(time, random() < 0.3 ? 0 : 10 ** (random() * 5));
      return random() < 0.3 ? { ...row, kind: random() < 0.5 ? "incident" : "startup", bar: undefined } : row;
    });
    const scale = scaleOf(rows);
    for (let x = 0; x < WIDTH; x += 3) assert.ok(scale.time(x) < scale.time(x + 3), `round ${round}, pixel ${x}`);
    const joined = scaleOf(joinBusy(rows));
    for (const row of rows) near(joined.x(row.start), scale.x(row.start), 0.01);
    for (const row of rows) near(scale.time(scale.x(row.start)), row.start, 1);
  }
});

test("zooming keeps the time under the pointer, and zooming out ends at the whole", () => {
  const whole = scaleOf([request(0, 8000)]);
  const range = moveRange(whole, null, { factor: 2, about: ZERO + 2000 });
  near(range.start, ZERO + 1000, 40);
  near(range.end, ZERO + 5000, 40);
  assert.equal(moveRange(whole, range, { factor: 0.5 }), null);
});

test("requests that waited together are stacked, and others share a level", () => {
  const rows = [request(0, 1000), request(100, 900), request(200, 800), request(1500, 500), request(1500, 500, 1)];
  const lanes = lanesOf(rows, 2);
  assert.deepEqual(
    lanes.map((lane) => lane.bars.map((bar) => bar.level)),
    [[0, 1, 2, 0], [0]],
  );
});

test("quick failures in one pixel do not look like a stall", () => {
  const rows = [request(0, 60_000), ...Array.from({ length: 50 }, (_, i) => request(1000 + i * 10, 2))];
  const [lane] = lanesOf(rows);
  assert.deepEqual([...new Set(lane.bars.map((bar) => bar.level))], [0, 1]);
});

test("a wall of 50,000 fits the room", () => {
  const rows = Array.from({ length: 50_000 }, (_, i) => request(i / 100, 1000));
  const [lane] = lanesOf(rows);
  assert.equal(lane.top + lane.height, 300);
  assert.ok(lane.bars.every((bar) => bar.top + bar.height <= 300));
});

test("ticks are round times, with the day said once", () => {
  const ticks = makeTicks(scaleOf([request(0, 8000)]), "utc");
  assert.deepEqual(
    ticks.slice(0, 2).map((tick) => [tick.day, tick.time]),
    [
      ["14 Mar", "09:26:00"],
      ["", "09:26:01"],
    ],
  );
});
