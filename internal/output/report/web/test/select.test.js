import assert from "node:assert/strict";
import { test } from "node:test";
import { selectRows, sortRows } from "../src/select.js";
import { formatView, parseView } from "../src/view.js";

const rows = [
  {
    id: "5d0c7a521b6e4f0a9c337e21a4b8d901",
    name: "PUT leases",
    client: "kubelet/v1.29.4",
    user: "system:node:a",
    length: 900,
  },
  {
    id: "b",
    name: "GET leases",
    client: "kubectl/v1.29.4",
    user: "admin",
    block: "798066722",
    length: 600,
    status: 504,
  },
  { id: "c", name: "WATCH pods", client: "kubelet/v1.29.4", length: 300_000, stream: true },
].map((row, i) => ({ ...row, server: 0, start: i * 1000 }));
const index = { rows, servers: [{ name: "cp1" }], findings: [{ victims: [0], suspects: [2] }], groups: [] };

const places = (some) => some.map((row) => rows.indexOf(row));

for (const [hash, want] of Object.entries({
  "search=LEASES": [0, 1],
  "search=leases -kubelet": [1],
  "search=user:admin": [1],
  "search=system:node": [0],
  "search=status:504": [1],
  "search=5d0c7a52-1b6e-4f0a-9c33-7e21a4b8d901": [0],
  "search=798066722": [1],
  "search=constructor:x (": [],
  "finding=1": [0, 2],
  "from=1970-01-01T00:00:01.500Z&to=1970-01-01T00:00:01.900Z": [1],
  "finding=9&group=x&server=-1&from=soon": [0, 1, 2],
})) {
  test(`#${hash}`, () => assert.deepEqual(places(selectRows(index, parseView(`#${hash}`))), want));
}

test("a stream is not the slowest request", () =>
  assert.deepEqual(places(sortRows(index, rows, "-duration")), [0, 1, 2]));

test("a view survives the address bar", () => {
  const view = {
    ...parseView(""),
    search: "a&b #c+%3A",
    range: { start: 1000, end: 2500 },
    zone: "local",
    sort: "user",
  };
  assert.deepEqual(parseView(formatView(view)), view);
});
