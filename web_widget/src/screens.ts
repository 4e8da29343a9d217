/** The screens of an open widget: the question, the offer, a list of items, and the viewer's answer. */

import type { Answer, Item, Links, NamedValue, Screen, StringName, Topic } from "./types.js";
import type { Settings } from "./settings.js";
import { choiceScreen, makeCard, noteScreen } from "./cards.js";
import { checkForChoice, isSelecting } from "./checks.js";
import { describeScreen, valuesScreen } from "./values.js";
import { claimText, valueText } from "./wording.js";

/** Return the name of the string that agrees. Without verdicts, there is nothing that one "chose otherwise". */
function agreeString({ verdict }: Topic) {
  return verdict ? "agree" : "right";
}

/** Return the disagreement that choosing a verdict makes. */
function disagreement(verdict: NamedValue, chosen: string): Answer {
  const check = checkForChoice(verdict, chosen);
  return check.op === "field" ? { answer: "disagreed", expected: chosen } : { answer: "disagreed", checks: [check] };
}

/** Return the lines above a question about a verdict. A selection's verdict is plain to see on the page. */
function verdictLines(topic: Topic) {
  const { settings, verdict, lines } = topic;
  if (isSelecting(verdict) || !verdict?.value) return lines;
  return [...lines, settings.text("current", valueText(topic, verdict.value))];
}

/**
 * Create the screen that asks what should have happened to an item.
 * @param links The ways not to disagree.
 */
function askScreen(topic: Topic, links: Links): Screen {
  const { settings, view, item, verdict, defer } = topic;
  const nothingYet = { checks: [], note: "" };
  if (!verdict) return valuesScreen(topic, nothingYet, links);

  const choices = view.verdicts.filter((choice) => choice !== verdict.value).map((choice) => {
    const answer = disagreement(verdict, choice);
    return { text: claimText(topic, answer), choose: () => topic.send(answer) };
  });
  const sharedTypes = view.values.map((value) => value.type);
  const earlier = view.items.slice(0, view.items.indexOf(item));
  if (sharedTypes.includes("order") && !item.hidden && earlier.length) {
    const onChoose = (other: Item) => topic.send({ answer: "disagreed", before: other.item });
    const makeList = (back: () => void) => listScreen(settings, "before", earlier, [], onChoose, { back, defer });
    choices.push({ text: settings.text("before"), choose: () => topic.descend(makeList) });
  }
  if (view.takes_notes) {
    const choose = () => topic.descend((back) => describeScreen(topic, nothingYet, { back }));
    choices.push({ text: settings.text(sharedTypes.includes("text") ? "prose" : "other"), choose });
  }
  const heading = settings.text(isSelecting(verdict) ? "selection" : "question");
  return choiceScreen(settings, heading, verdictLines(topic), choices, links);
}

/** Create the screen that a click on the button opens, if the viewer has not answered. */
export function questionScreen(topic: Topic) {
  return askScreen(topic, { [agreeString(topic)]: () => topic.send({ answer: "agreed" }), defer: topic.defer });
}

/**
 * Create the screen that asks whether what the viewer did is what the rule asks for. If they went back to the
 * model's verdict, "Yes" agrees with it, in place of what they had reported.
 */
export function offerScreen(topic: Topic, verdict: NamedValue, did: string): Screen {
  const { settings, view, defer } = topic;
  const agree = () => topic.send({ answer: "agreed" });
  const answer = disagreement(verdict, did);
  const isBack = did === verdict.value;
  let wanted = isBack ? valueText(topic, did) : claimText(topic, answer);
  if (isSelecting(verdict)) wanted = settings.text(did === "omit" ? "omitted" : "included");
  const heading = settings.text("confirm", wanted);
  if (isBack) {
    const said = settings.text("said", claimText(topic, topic.item.mine ?? {}));
    const choices = [{ text: settings.text("yes"), choose: agree }, { text: settings.text("keep"), choose: defer }];
    return choiceScreen(settings, heading, [...topic.lines, said], choices, { undo: topic.undo });
  }
  // The two answers look alike, so that the screen favours neither.
  const choices = [
    { text: settings.text("yes"), choose: () => topic.send(answer) },
    { text: settings.text("agree"), choose: agree },
  ];
  const other = () => topic.descend((back) => askScreen(topic, { back, defer }));
  const links = { ...(view.verdicts.length > 2 && { other }), defer };
  return choiceScreen(settings, heading, verdictLines(topic), choices, links);
}

/** Say whether the viewer's answer already asks for this verdict, so that there is nothing to offer. */
export function hasAskedFor({ item: { mine } }: Topic, verdict: string) {
  return mine?.expected === verdict || mine?.checks?.some((check) => check.is === verdict);
}

/** Create a screen that lists items to choose from. */
export function listScreen(
  settings: Settings,
  heading: StringName,
  items: Item[],
  lines: string[],
  onChoose: (item: Item) => void,
  links: Links,
) {
  const choices = items.map((item) => {
    const mark = item.hidden && item.mine?.answer === "disagreed" ? "✓ " : "";
    return { text: mark + item.title, choose: () => onChoose(item) };
  });
  return choiceScreen(settings, settings.text(heading), lines, choices, links, "list");
}

/**
 * Create the screen that shows the viewer's answer about an item. A disagreement can take a note.
 * @param topic Its item has an answer.
 */
export function answerScreen(topic: Topic, links: Links): Screen {
  const { settings, item, verdict } = topic;
  const mine = item.mine as Answer;
  if (mine.answer === "agreed") {
    const heading = settings.text("said", settings.text(agreeString(topic)));
    return { card: makeCard(settings, heading, [topic.title], [], links) };
  }

  const claim = claimOf(mine);
  const { checks } = mine;

  function other() {
    const earlier = { checks: checks ?? [], note: screen.input?.value ?? "" };
    topic.descend((back) => valuesScreen(topic, earlier, { back }));
  }

  const hasMoreToCorrect = !verdict && item.values.some((value) => value.type !== "text");
  const screen = noteScreen(settings, settings.text("said", claimText(topic, claim)), [topic.title], {
    label: hasClaim(claim) ? "note" : "describe",
    saved: () => item.mine?.note ?? "",
    onEdit: topic.onEdit,
    onSave: (note) => topic.send({ ...claim, note }, true),
  }, { ...(hasMoreToCorrect && { other }), ...links });
  return screen;
}

/** Return what an answer asks for, in one form and without its note, as it would be sent. */
export function claimOf({ answer, expected, before, checks }: Answer): Answer {
  if (expected) return { answer, expected };
  if (before) return { answer, before };
  return checks?.length ? { answer, checks } : { answer };
}

/** Say whether an answer asks for something by more than a note. */
export function hasClaim({ expected, before, checks }: Answer) {
  return expected || before || checks?.length;
}
