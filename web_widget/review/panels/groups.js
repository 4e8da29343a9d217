/** The groups of viewers' reports that say the same thing, to review one group or to defer it. */

import { button, digitKeys, make } from "../dom.js";
import { text } from "../strings/index.js";
import { prompt } from "./parts.js";

/** @import { Review } from "../review.js" */
/** @import { Session } from "../session.js" */

/**
 * @param {Review} review
 * @param {Session} session
 */
export function openGroups(review, session) {
  review.isListOpen = false;
  review.refreshGroups();
  const { domain } = session.query;
  session.open(() => {
    const { reports, directions } = session.queue.waiting;
    const rows = directions.map(({ direction, count, deferred }, index) => {
      const detail = deferred ? `${text.itemCount(count)} · ${text.outcomes.deferred}` : text.itemCount(count);
      const narrow = button(direction, () => review.load({ direction, domain }), { keys: digitKeys(index), detail });
      const defer = button(text.defer, () => session.deferGroup(direction), { look: "quiet" });
      defer.setAttribute("aria-label", `${text.defer}: ${direction}`);
      return make("li", "", narrow, !deferred && defer);
    });
    const showAll = button(text.allItems, () => review.load({}), { keys: ["0"], look: "quiet" });
    const content = [make("p", "remarks", text.aboutGroups), rows.length > 0 && make("ul", "groups", ...rows)];
    return prompt(session, text.reportsWaiting(reports), content, [session.query.direction && showAll]);
  });
}
