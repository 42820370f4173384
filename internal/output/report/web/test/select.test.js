import assert from "node:assert/strict";
import { test } from "node:test";
import { searchFields } from "../src/search.js";
import { select, sortRows } from "../src/select.js";
import { formatView, parseView } from "../src/view.js";

const rows = [
  {
    id: "5d0c7a521b6e4f0a9c337e21a4b8d901",
    name: "PUT leases",
    agent: "kubelet/v1.29.4",
    user: "system:node:a",
    webhooks: "inject.example.com",
    length: 900,
  },
  {
    id: "b",
    name: "GET leases",
    agent: "kubectl/v1.29.4",
    user: "admin",
    block: "798066722",
    length: 600,
    status: 504,
  },
  { id: "c", name: "WATCH pods", agent: "kubelet/v1.29.4", length: 300_000, stream: true },
].map((row, i) => ({ ...row, place: i, server: 0, start: i * 1000 }));
const index = {
  rows,
  servers: [{ place: "cp1", service: "kube-apiserver" }],
  findings: [{ rows: [0, 2] }],
  diagnoses: [{ findings: [0] }],
};

function selected(hash) {
  const view = parseView(`#${hash}`);
  return select(index, view, view.search ? searchFields(index, view.search) : null);
}

const places = (some) => some.map((row) => rows.indexOf(row));

for (const [hash, want] of Object.entries({
  "search=LEASES": [0, 1],
  "search=leases -kubelet": [1],
  "search=user:admin": [1],
  "search=system:node": [0],
  "search=status:504": [1],
  "search=5d0c7a52-1b6e-4f0a-9c33-7e21a4b8d901": [0],
  "search=id:5d0c7a52-1b6e-4f0a-9c33-7e21a4b8d901": [0],
  "search=audit-id:5d0c7a52-1b6e-4f0a-9c33-7e21a4b8d901,": [0],
  'search="auditID":"5d0c7a52-1b6e-4f0a-9c33-7e21a4b8d901"': [0],
  "search=inject.example.com": [0],
  "search=Trace[798066722]:": [1],
  "search=798066722": [1],
  "search=constructor:x (": [],
  "finding=1": [0, 2],
  "diagnosis=1": [0, 2],
  "from=1970-01-01T00:00:01.500Z&to=1970-01-01T00:00:01.900Z": [1],
  "finding=9&diagnosis=x&server=-1&from=soon": [0, 1, 2],
})) {
  test(`#${hash}`, () => assert.deepEqual(places(selected(hash).rows), want));
}

test("matches outside the chosen finding are counted", () =>
  assert.equal(selected("finding=1&search=leases").outside, 1));

test("a stream is not the slowest request", () => assert.deepEqual(places(sortRows(index, "-duration")), [0, 1, 2]));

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
