import { redis } from "./redis.js";

// Counts a visit to a page, and returns how many it has had.
export async function visit(page) {
  return Number(await redis(["INCR", `visits:${page}`]));
}
