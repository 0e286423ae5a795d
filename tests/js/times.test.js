import assert from "node:assert/strict";
import { test } from "node:test";

import { relativeTime } from "../../handover/static/handover/times.js";

const [MINUTE, HOUR, DAY] = [60, 3600, 86400];

test("the last minute is just now, and so is a time from a clock that is slightly ahead", () => {
  for (const seconds of [-58, 0, 5]) assert.equal(relativeTime(seconds), "just now");
});

test("a deadline that is seconds away is in under a minute", () => {
  for (const seconds of [6, 58]) assert.equal(relativeTime(seconds), "in under a minute");
});

test("a time is rounded to the largest unit that fits", () => {
  const times = [-5.4 * MINUTE, 5.6 * MINUTE, -3 * HOUR, 10 * DAY];
  assert.deepEqual(times.map(relativeTime), ["5 min. ago", "in 6 min.", "3 hr. ago", "in 10 days"]);
});

test("a deadline that was just set an hour ahead reads as one hour, not as 60 minutes", () => {
  assert.deepEqual([HOUR - 10, 58 * MINUTE].map(relativeTime), ["in 1 hr.", "in 58 min."]);
});

test("one day away is yesterday or tomorrow", () => {
  assert.deepEqual([-DAY, DAY].map(relativeTime), ["yesterday", "tomorrow"]);
});
