import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { distinctParts, duration, latency, percent, rate, statusInFull } from "../src/format.js";

for (const [names, want] of [
  ["kube-apiserver-7f9c4 kube-apiserver-81d2a cp-1", "…7f9c4 …81d2a cp-1"],
  ["ip-10-0-1-7.ec2.internal ip-10-0-2-7.ec2.internal", "…1-… …2-…"],
  ["198.51.100.11 198.51.100.12", "198.51.100.11 198.51.100.12"],
  ["kube-apiserver-only-one", "kube-apiserver-only-one"],
  ["kube-apiserver-a- kube-apiserver-a-b", "kube-apiserver-a- …b"],
]) {
  test(`names differ where they are cut: ${names}`, () =>
    assert.equal([...distinctParts(names.split(" ")).values()].join(" "), want));
}

test("a status is said once", () => {
  assert.equal(statusInFull({ status: 500, error: "500 Internal Server Error" }), "500 Internal Server Error");
  assert.equal(statusInFull({ status: 504, error: "context canceled" }), "504 context canceled");
  assert.equal(statusInFull({ status: 200 }), "200");
  assert.equal(statusInFull({ error: "refused" }), "refused");
});

test("figures are spelled as in the terminal", () => {
  const table = JSON.parse(readFileSync(new URL("../../../../term/testdata/figures.json", import.meta.url), "utf8"));
  for (const [name, spell] of Object.entries({ duration, latency, rate, percent })) {
    for (const [value, want] of table[name]) assert.equal(spell(value), want);
  }
});
