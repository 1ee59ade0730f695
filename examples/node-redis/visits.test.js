import assert from "node:assert/strict";
import { test } from "node:test";
import { redis } from "./redis.js";
import { visit } from "./visits.js";

test("counts each page's visits", async () => {
  await redis(["FLUSHALL"]);
  assert.deepEqual([await visit("/"), await visit("/"), await visit("/about")], [1, 2, 1]);
});

test("Redis refuses a wrong password", async () => {
  const url = new URL(process.env.REDIS_URL);
  url.password = "wrong";
  await assert.rejects(redis(["PING"], url), /WRONGPASS/);
});
