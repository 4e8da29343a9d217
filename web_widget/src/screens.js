/** The screens of an open widget: the question, the offer, a list of items, and the viewer's answer. */

/** @import { Answer, Item, Links, Screen, StringName, Topic } from "./types.js" */
/** @import { Settings } from "./settings.js" */
import { choiceScreen, makeCard, noteScreen } from "./cards.js";
import { describeScreen, fieldsScreen } from "./fields.js";
import { claimText } from "./wording.js";

/**
 * Return the name of the string that agrees. Without verdicts, there is nothing that one "chose otherwise".
 * @param {Topic} topic
 */
function agreeString({ view }) {
  return view.verdicts.length ? "agree" : "right";
}

/**
 * Return the disagreement that choosing a verdict makes. On a scale it is a bound, on the side away from the
 * model's verdict: someone who gives a 2 in place of a 5 would not object to a 1.
 * @param {Topic} topic
 * @param {string} verdict
 * @returns {Answer}
 */
function disagreement({ view, item }, verdict) {
  if (!view.ordered || !item.verdict) return { answer: "disagreed", expected: verdict };
  const isLower = view.verdicts.indexOf(verdict) < view.verdicts.indexOf(item.verdict);
  return { answer: "disagreed", checks: [{ op: isLower ? "at_most" : "at_least", is: verdict }] };
}

/**
 * Return the lines above a question about a verdict. A selection's verdict is plain to see on the page.
 * @param {Topic} topic
 */
function verdictLines({ settings, view, item, lines }) {
  if (view.kind === "selection" || !item.verdict) return lines;
  return [...lines, settings.text("current", settings.label(view, item.verdict))];
}

/**
 * Create the screen that asks what should have happened to an item.
 * @param {Topic} topic
 * @param {Links} links The ways not to disagree.
 * @returns {Screen}
 */
function askScreen(topic, links) {
  const { settings, view, item } = topic;
  const nothingYet = { checks: [], note: "" };
  if (view.kind === "fields") return fieldsScreen(topic, nothingYet, links);
  if (view.kind === "text") return describeScreen(topic, nothingYet, links);

  const choices = [];
  for (const verdict of view.verdicts) {
    if (verdict === item.verdict) continue;
    const answer = disagreement(topic, verdict);
    choices.push({ text: claimText(topic, answer), choose: () => topic.send(answer) });
  }
  if (view.kind === "verdict") {
    return choiceScreen(settings, settings.text("question"), verdictLines(topic), choices, links);
  }

  const earlier = view.items.slice(0, view.items.indexOf(item));
  if (!item.hidden && earlier.length) {
    /** @param {Item} other */
    const onChoose = (other) => topic.send({ answer: "disagreed", before: other.item });
    const makeList = () => listScreen(settings, "before", earlier, [], onChoose, { defer: topic.defer });
    choices.push({ text: settings.text("before"), choose: () => topic.descend(makeList) });
  }
  if (view.has_prose) {
    const choose = () => topic.descend((back) => describeScreen(topic, nothingYet, { back }));
    choices.push({ text: settings.text("prose"), choose });
  }
  return choiceScreen(settings, settings.text("selection"), topic.lines, choices, links);
}

/**
 * Create the screen that a click on the button opens, if the viewer has not answered.
 * @param {Topic} topic
 */
export function questionScreen(topic) {
  return askScreen(topic, { [agreeString(topic)]: () => topic.send({ answer: "agreed" }), defer: topic.defer });
}

/**
 * Create the screen that asks whether what the viewer did is what the rule asks for.
 * @param {Topic} topic
 * @param {string} did
 * @returns {Screen}
 */
export function offerScreen(topic, did) {
  const { settings, view, defer } = topic;
  const answer = disagreement(topic, did);
  let wanted = claimText(topic, answer);
  if (view.kind === "selection") wanted = settings.text(did === "omit" ? "omitted" : "included");
  // The two answers look alike, so that the screen favours neither.
  const choices = [
    { text: settings.text("yes"), choose: () => topic.send(answer) },
    { text: settings.text("agree"), choose: () => topic.send({ answer: "agreed" }) },
  ];
  const other = () => topic.descend((back) => askScreen(topic, { back, defer }));
  const links = { ...(view.verdicts.length > 2 && { other }), defer };
  return choiceScreen(settings, settings.text("confirm", wanted), verdictLines(topic), choices, links);
}

/**
 * Say whether the viewer's answer already asks for this verdict, so that there is nothing to offer.
 * @param {Topic} topic
 * @param {string} verdict
 */
export function hasAskedFor({ item: { mine } }, verdict) {
  return mine?.expected === verdict || mine?.checks?.some((check) => check.is === verdict);
}

/**
 * Create a screen that lists items to choose from.
 * @param {Settings} settings
 * @param {StringName} heading
 * @param {Item[]} items
 * @param {string[]} lines
 * @param {(item: Item) => void} onChoose
 * @param {Links} links
 */
export function listScreen(settings, heading, items, lines, onChoose, links) {
  const choices = items.map((item) => {
    const mark = item.hidden && item.mine?.answer === "disagreed" ? "✓ " : "";
    return { text: mark + item.title, choose: () => onChoose(item) };
  });
  return choiceScreen(settings, settings.text(heading), lines, choices, links, "list");
}

/**
 * Create the screen that shows the viewer's answer about an item. A disagreement can take a note.
 * @param {Topic} topic Its item has an answer.
 * @param {Links} links
 * @returns {Screen}
 */
export function answerScreen(topic, links) {
  const { settings, view, item } = topic;
  const mine = /** @type {Answer} */ (item.mine);
  if (mine.answer === "agreed") {
    const heading = settings.text("said", settings.text(agreeString(topic)));
    return { card: makeCard(settings, heading, [topic.title], [], links) };
  }

  const { answer, expected, before, checks } = mine;
  /** @type {Answer} */
  const claim = { answer };
  if (expected) claim.expected = expected;
  else if (before) claim.before = before;
  else if (checks?.length) claim.checks = checks;

  function other() {
    const earlier = { checks: checks ?? [], note: screen.input?.value ?? "" };
    topic.descend((back) => fieldsScreen(topic, earlier, { back }));
  }

  const screen = noteScreen(settings, settings.text("said", claimText(topic, claim)), [topic.title], {
    label: hasClaim(claim) ? "note" : "describe",
    saved: () => item.mine?.note ?? "",
    onEdit: topic.onEdit,
    onSave: (note) => topic.send({ ...claim, note }, true),
  }, { ...(view.kind === "fields" && { other }), ...links });
  return screen;
}

/**
 * Say whether an answer asks for something by more than a note.
 * @param {Answer} answer
 */
export function hasClaim({ expected, before, checks }) {
  return expected || before || checks?.length;
}
