/** The parts of the server's replies that the review reads (server/demur/domain/payloads.py), and its own data. */

import type { Check, Json, NamedValue, ValueType, Answer as ViewerAnswer } from "../src/types.js";

export type { Check, Json, NamedValue, ValueType };

export type Fault = "model" | "rule";

export interface Answer extends ViewerAnswer {
  fault?: Fault | null;
  /** Whether it settles a contest. Only an admin can give one. */
  ruling?: boolean;
}

export interface Report {
  id: string;
  checks: Check[];
  count: number;
  notes: string[];
}

/** The rule that an item was judged by, and today's. */
export interface RuleChange {
  old: string;
  new: string;
}

export interface Call {
  tool: string;
  arguments: Json;
  result?: Json;
  error?: string;
}

export interface Turn {
  role: "system" | "user" | "assistant";
  text: string;
  files: string[];
  calls: Call[];
}

/** A conversation that the input holds. `question` is the index of the user's last turn. */
export interface Transcript {
  turns: Turn[];
  question: number;
  item_keys: string[];
  context_keys: string[];
}

/** What the server holds about an item for this reviewer. */
export interface Standing {
  mine: Answer | null;
  pin: string | null;
  pin_checks: Check[];
  reports: Report[];
}

export interface QueueItem extends Standing {
  decision: string;
  item: string;
  verdict: string | null;
  why: string;
  because: string | null;
  marks: { because: "flagged" | "versions_differ"; note: string | null }[];
  title: string;
  fields: Record<string, Json>;
  transcript: Transcript | null;
  values: NamedValue[];
  confidence: number | null;
  score: number | null;
  reason: string | null;
  did: string | null;
  reported_since: boolean;
  direction: string | null;
  rule_change: RuleChange | null;
  /** Whether any reviewer has answered it. */
  answered: boolean;
  others: (Answer & { reviewer: string })[];
}

export interface Decision {
  values: NamedValue[];
  calls: Call[];
  domain: string | null;
  at: string;
  context: Json;
  hidden: string[];
  rule: string;
  selection: { item: string; title: string }[];
  link: string | null;
}

export interface Queue {
  now: number;
  reviewer: string;
  items: QueueItem[];
  decisions: Record<string, Decision>;
  unreviewable: {
    failed: number;
    invalid: number;
    prose_only: number;
    latest: { decision: string; problems: string[] }[];
  };
  waiting: {
    reports: number;
    contested: number;
    rule_changed: number;
    directions: { direction: string; count: number; deferred: boolean }[];
  };
}

/** Which list to review. An empty one asks for the open questions. */
export interface QueueQuery {
  answered?: "true";
  deferred?: "true";
  contested?: "true";
  rule_changed?: "true";
  overlap?: "true";
  since?: "all";
  case?: string;
  find?: string;
  direction?: string;
  domain?: string;
  limit?: string;
}

/** A request that changes the store. Each is safe to send twice. */
export interface Write {
  route: "answers/set" | "reports/defer";
  body: Record<string, Json>;
}

export interface Failure {
  /** `unavailable` is worth trying again. `unauthorized` needs a new link. `refused` is final. */
  kind: "unavailable" | "unauthorized" | "refused";
  code?: string;
  message?: string;
}

export interface Outcome {
  reply?: Json;
  failure?: Failure;
}

export interface Pin {
  shape: string;
  checks?: Check[];
}

/** What the reviewer has said about an item. */
export interface ItemState {
  answer: Answer | null;
  /** The checks of confirmed reports, which the server has yet to add to the answer. */
  confirm: Check[];
  pin: Pin | null;
  reports: Record<string, "waiting" | "read" | "rejected">;
}

/** What the reviewer has changed about an item and not saved. */
export interface Draft {
  decision: string;
  item: string;
  note?: string;
  checks?: Check[];
  /** The words that its pin is to keep. */
  pin?: { draftChecks: Check[] };
}

export interface Notice {
  text: string;
  tone: "hint" | "saved" | "refused";
}

/** A question or a prompt, which stands in place of the answer buttons. */
export interface Panel {
  draw(): Markup;
  /** Put what was typed into the draft. It is called however the panel closes, a reload included. */
  keep?(): unknown;
  isQuestion?: boolean;
}

/** A button. */
export interface Choice {
  label: string;
  action(): void;
  /** The keys that press it. The first is shown on it. */
  keys?: string[];
  /** A second line, which says what pressing it means. */
  detail?: string;
  /** Its class. */
  look?: string;
  /** Its name for a screen reader, where the label alone would not do. */
  name?: string;
  /** For a button that switches something on and off. */
  pressed?: boolean;
  /** Whether a held key and a double click press it again. Never so for an answer. */
  repeats?: boolean;
}

/** Whatever lit-html can draw. */
export type Markup = unknown;
