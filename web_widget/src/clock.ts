/**
 * Telling when a person said something, by the server's clock.
 *
 * The server ignores an answer that is older than the person's last, so one that arrives late cannot win. Only the
 * time that has passed on this device counts, so its own clock may be wrong.
 */

/** No reply is older than this, so a stamp that is further ahead came from a clock that was put forward. */
const MAX_LEAD_MS = 60000;

let serverTime = 0;
let wallTime = 0;
let steadyTime = 0;
let lastStamp = 0;

/** @param now The server's time in milliseconds, from a reply that has just come. */
export function setServerTime(now: number) {
  if (lastStamp > now + MAX_LEAD_MS) lastStamp = 0;
  serverTime = now;
  wallTime = Date.now();
  steadyTime = performance.now();
}

/** Return the `said_at` of what the person is saying now. Each is later than the one before. */
export function saidAt() {
  // The steady clock stops while a phone sleeps, and the wall clock can be set back.
  const elapsed = Math.max(Date.now() - wallTime, performance.now() - steadyTime);
  lastStamp = Math.max(lastStamp + 1, Math.round(serverTime + elapsed));
  return lastStamp;
}
