/** Correcting tool calls: one should not have been made, another should have, or an argument was wrong. */

import { choices, digitKeys, prompt } from "../controls.js";
import { same } from "../json.js";
import { fieldText, text } from "../wording.js";
import { editorPanel } from "./editor.js";
import type { Session } from "../session.js";
import type { Call, Check, Choice, Json, NamedValue } from "../types.js";

/** Return the choices that correct an output's calls. */
export function callChoices(session: Session, value: NamedValue): Choice[] {
  const item = session.current;
  const made: Call[] = value.value ?? [];
  const tools = value.tools ?? {};
  const blankCall = (tool: string) => {
    return { tool, arguments: Object.fromEntries((tools[tool] ?? []).map((name) => [name, null])) };
  };
  const wasCalled = (tool: string) => made.some((call) => call.tool === tool);
  const wanted = item.draftChecks.flatMap(({ op, tool = "" }) => (op === "called" && !wasCalled(tool) ? tool : []));
  const withArguments = [...made, ...wanted.map(blankCall)].filter((call) => Object.keys(call.arguments).length);
  // A tool that was called can be wanted again only with other arguments.
  const callable = Object.keys(tools).filter((tool) => !wasCalled(tool) || tools[tool].length).map(blankCall);

  const forbid = (call: Call) => gather(session, [checkOn("not_called", call, tellingArguments(call, made))]);
  const edit = (call: Call) => session.open(argumentsPanel(session, call, made));
  const require = (call: Call) => (wasCalled(call.tool) ? edit(call) : gather(session, [checkOn("called", call, {})]));
  const offer = (label: string, key: string, calls: Call[], choose = edit) => {
    if (!calls.length) return [];
    return { label, keys: [key], look: "small", action: () => session.open(callsPanel(session, label, calls, choose)) };
  };
  return [
    offer(text.shouldNotCall, "-", made, forbid),
    offer(text.shouldCall, "+", callable, require),
    offer(text.argumentIsWrong, "e", withArguments),
  ].flat();
}

/** Ask for one of some calls. */
function callsPanel(session: Session, title: string, calls: Call[], choose: (call: Call) => void) {
  const options = calls.map((call, index) => {
    const action = () => {
      session.back();
      choose(call);
    };
    const isBlank = Object.values(call.arguments).every((argument) => argument === null);
    const detail = isBlank ? Object.keys(call.arguments).join(", ") : fieldText(call.arguments);
    return { label: call.tool, detail, action, keys: digitKeys(index) };
  });
  return { draw: () => prompt(session, title, choices(session, options, "fields")) };
}

/**
 * Ask what a call's arguments should be. Only those that are changed are asserted, and the model's value of each is
 * forbidden, or a second call could still have it. Asking again starts from the last correction, and replaces it.
 */
function argumentsPanel(session: Session, call: Call, made: Call[]) {
  const wasMade = made.includes(call);
  const telling = wasMade ? tellingArguments(call, made) : {};
  const isExtraCall = !wasMade && made.some(({ tool }) => tool === call.tool);
  const earlier = session.current.draftChecks.find((check) => {
    return check.op === "called" && check.tool === call.tool && !isExtraCall && includes(check.with, telling);
  });
  const checksFor = (edited: Json) => {
    const changes = Object.entries(edited).filter(([name, argument]) => !same(argument, call.arguments[name]));
    const wanted = { ...telling, ...Object.fromEntries(changes) };
    const isMet = made.some((other) => other.tool === call.tool && includes(other.arguments, wanted));
    const checks = isMet ? [] : [checkOn("called", call, wanted)];
    for (const [name] of changes) {
      if (wasMade) checks.push(checkOn("not_called", call, { ...telling, [name]: call.arguments[name] }));
    }
    return checks;
  };
  const start = { ...call.arguments, ...earlier?.with };
  const accept = (edited: Json) => gather(session, checksFor(edited), earlier && [earlier, ...checksFor(start)]);
  // Another call's argument of the same name shows whether 7 is a number, or an id in text.
  const example = Object.assign({}, ...made.map((other) => other.arguments));
  return editorPanel(session, text.askArguments(call.tool), start, accept, { example });
}

/** Return whether a call's arguments have each of the wanted ones. */
function includes(given: Json, wanted: Record<string, Json>) {
  return Object.entries(wanted).every(([name, argument]) => same(given?.[name], argument));
}

/**
 * Return the arguments that tell a call from the other calls of its tool: one where one will do, and then the
 * shortest, since a model rewords a long text and the check would then miss the same call.
 */
function tellingArguments(call: Call, made: Call[]): Record<string, Json> {
  const others = made.filter((other) => other.tool === call.tool && !same(other.arguments, call.arguments));
  const differing = (name: string) => {
    return others.filter((other) => !same(other.arguments[name], call.arguments[name])).length;
  };
  const entries = Object.entries(call.arguments).filter(([name]) => differing(name) > 0);
  entries.sort(([, first], [, second]) => fieldText(first).length - fieldText(second).length);
  const single = entries.find(([name]) => differing(name) === others.length);
  return Object.fromEntries(single ? [single] : entries);
}

function checkOn(op: "called" | "not_called", { tool }: Call, given: Record<string, Json>): Check {
  return Object.keys(given).length ? { op, tool, with: given } : { op, tool };
}

/** Add checks to the draft, once each, in place of some earlier ones. */
function gather({ current: item }: Session, checks: Check[], replaced: Check[] = []) {
  const stays = (old: Check) => ![...checks, ...replaced].some((check) => same(check, old));
  item.draftChecks = [...item.draftChecks.filter(stays), ...checks];
}
