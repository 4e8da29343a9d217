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

  const forbid = (call: Call) => gather(session, "not_called", call.tool, tellingArguments(call, made));
  const edit = (call: Call) => session.open(argumentsPanel(session, call, made));
  const require = (call: Call) => (wasCalled(call.tool) ? edit(call) : gather(session, "called", call.tool, {}));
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

/** Ask what a call's arguments should be. Only those that are changed are asserted. */
function argumentsPanel(session: Session, call: Call, made: Call[]) {
  return editorPanel(session, text.askArguments(call.tool), call.arguments, (edited) => {
    const changes = Object.entries(edited).filter(([name, argument]) => !same(argument, call.arguments[name]));
    const telling = made.includes(call) ? tellingArguments(call, made) : {};
    gather(session, "called", call.tool, { ...telling, ...Object.fromEntries(changes) });
  });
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

/** Add a check on a tool to the draft. It replaces one that says the same without arguments. */
function gather(session: Session, op: "called" | "not_called", tool: string, given: Record<string, Json>) {
  const item = session.current;
  const check: Check = Object.keys(given).length ? { op, tool, with: given } : { op, tool };
  item.draftChecks = [...item.draftChecks.filter((other) => !same(other, check) && !same(other, { op, tool })), check];
}
