/** Calling the server's widget routes. */

import type { Failure, Fields, Route } from "./types.js";
import { setServerTime } from "./clock.js";

const TIMEOUT_MS = 15000;

/** Browsers allow 64 KiB of keepalive requests at a time. This leaves room for the page's own. */
const MAX_KEEPALIVE_LENGTH = 48000;

/** The field that shows a reply to be Demur's, and not a proxy's page with a status of 200. */
const REPLY_FIELDS = {
  view: "items",
  views: "results",
  answers: "answer",
  "answers/retract": "retracted",
  actions: "differs",
};

let server = "";
let isKeepaliveInFlight = false;

/**
 * Say where the server is.
 * @param url The server's address with a slash at its end, or the address of its widget.js.
 */
export function setServer(url: string) {
  server = url;
}

/** Send one request, and return either its reply or why it failed. This never throws. */
export async function post(route: Route, fields: Fields): Promise<{ reply?: any; failure?: Failure }> {
  const body = JSON.stringify(fields);
  // A keepalive request outlives its page, as an action must when it reports a click on a link.
  const keepalive = !isKeepaliveInFlight && route !== "views" && body.length < MAX_KEEPALIVE_LENGTH;
  let status = 0;
  let reply;
  if (keepalive) isKeepaliveInFlight = true;
  try {
    // With no content type, the browser sends no preflight.
    const response = await fetch(new URL(`widget/v1/${route}`, server).href, {
      method: "POST",
      credentials: "omit",
      signal: AbortSignal.timeout(TIMEOUT_MS),
      keepalive,
      body,
    });
    status = response.status;
    reply = await response.json();
  } catch {
    // The request was blocked or timed out, or its reply was not JSON. Each is a failure below.
  }
  if (keepalive) isKeepaliveInFlight = false;
  if (reply?.now) setServerTime(reply.now);
  if (status === 200 && reply?.[REPLY_FIELDS[route]] !== undefined) return { reply };

  // Demur would refuse the same request again, unless it was only too busy.
  const isRefused = reply?.code && status >= 400 && status < 500 && status !== 429;
  const code = reply?.code ?? "unavailable";
  return { failure: { route, code, status, message: reply?.detail, canRetry: !isRefused } };
}
