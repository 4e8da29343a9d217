/** The other lists that a reviewer can ask for. Each is one of the flags of `demur review`. */

import { button, make } from "../dom.js";
import { text } from "../strings/index.js";
import { prompt, TextForm } from "./parts.js";

/** @import { Review } from "../review.js" */
/** @import { Session } from "../session.js" */
/** @import { Panel, QueueQuery } from "../types.js" */

const CASE_ID = /^c_[0-9a-f]{24}$/;
const MAX_SEARCH_CHARS = 200;

/** An item stays in these lists when it is passed over, so asking again would never reach a second page. */
const WHOLE_LIST = "200";

/** @satisfies {Record<string, QueueQuery>} */
export const LISTS = {
  open: {},
  deferred: { deferred: "true", limit: WHOLE_LIST },
  contested: { contested: "true", limit: WHOLE_LIST },
  ruleChanged: { rule_changed: "true", limit: WHOLE_LIST },
  older: { since: "all" },
  overlap: { overlap: "true" },
};

/**
 * Name the list that a query asks for.
 * @param {QueueQuery} query
 */
export function listName(query) {
  let name = text.lists.open[0];
  if (query.deferred) name = text.lists.deferred[0];
  else if (query.contested) name = text.lists.contested[0];
  else if (query.rule_changed) name = text.lists.ruleChanged[0];
  else if (query.since) name = text.lists.older[0];
  else if (query.overlap) name = text.lists.overlap[0];
  else if (query.find) name = text.quoted(query.find);
  name = query.direction ?? query.case ?? name;
  return query.domain ? `${name} · ${query.domain}` : name;
}

/**
 * Create the button that opens the search and the other lists.
 * @param {Review} review
 * @param {Session} session
 * @param {string} look
 */
export function findButton(review, session, look) {
  const open = () => {
    review.isListOpen = false;
    session.open(listsPanel(review, session));
  };
  const keys = session.panels.length ? [] : ["/"]; // In a question, that key searches the choices.
  return button(text.find, open, { keys, look });
}

/**
 * @param {Review} review
 * @param {Session} session
 * @returns {Panel}
 */
function listsPanel(review, session) {
  const form = new TextForm(text.findLabel, text.search, (typed) => {
    const words = typed.trim();
    if (!words) return text.needsWords;
    review.load(CASE_ID.test(words) ? { case: words } : { find: words, limit: WHOLE_LIST });
  });
  form.input.maxLength = MAX_SEARCH_CHARS;
  // On a phone the focus would bring up a keyboard over the lists.
  if (matchMedia("(pointer: coarse)").matches) form.input.className = "";

  const domains = [...review.domains].sort();
  return () => {
    const lists = Object.entries(LISTS).map(([name, query]) => {
      const [label, detail] = text.lists[name];
      return button(label, () => review.load(query), { detail });
    });
    const content = [form.draw(), make("div", "choices fields", ...lists)];
    if (domains.length > 1) {
      const narrowing = domains.map((domain) => button(domain, () => review.load({ domain }), { look: "small" }));
      content.push(make("p", "remarks", text.onlyDomain), make("div", "choices", ...narrowing));
    }
    return prompt(session, text.findTitle, content);
  };
}
