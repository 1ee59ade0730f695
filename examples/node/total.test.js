import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "./total.js";

test("adds durations in different units", () => {
  assert.equal(total(["2m", "30s"]), 150_000);
});

test("no durations take no time", () => {
  assert.equal(total([]), 0);
});
