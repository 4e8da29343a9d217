/** The parts of the server's replies that the review reads (server/demur/domain/payloads.py), and its own data. */

/** Users' own JSON. */
export type Json = any;

export type Check =
  | { op: "verdict" | "at_most" | "at_least"; is: string }
  | { op: "include" | "omit" }
  | { op: "before"; other: string }
  | { op: "field"; name: string; is: Json }
  | { op: "has" | "has_not"; name: string; value: Json }
  | { op: "must" | "must_not"; any: string[] };

export type Fault = "model" | "rule";

export interface Answer {
  answer: "agreed" | "disagreed" | "deferred";
  checks?: Check[];
  fault?: Fault | null;
  note?: string | null;
  /** Whether it settles a contest. Only an admin can give one. */
  ruling?: boolean;
}

export interface Report {
  checks: Check[];
  count: number;
  notes: string[];
}

/** The rule that an item was judged by, and today's. */
export interface RuleChange {
  old: string;
  new: string;
}

export interface QueueItem {
  decision: string;
  item: string;
  verdict: string | null;
  why: string;
  because: string | null;
  marks: { because: "flagged" | "versions_differ"; note: string | null }[];
  title: string;
  fields: Record<string, Json>;
  output_fields: Record<string, Json> | null;
  confidence: number | null;
  score: number | null;
  reason: string | null;
  did: string | null;
  reports: Report[];
  reported_since: boolean;
  direction: string | null;
  rule_change: RuleChange | null;
  mine: Answer | null;
  others: (Answer & { reviewer: string })[];
  pin: string | null;
  pin_checks: Check[];
}

export interface FieldSpec {
  choices?: Json[];
  many?: boolean;
  type?: "string" | "integer" | "number" | "decimal" | "boolean" | "date";
}

export interface Decision {
  kind: "verdict" | "selection" | "fields" | "text";
  verdicts: string[];
  ordered?: boolean;
  fields?: Record<string, FieldSpec>;
  domain: string | null;
  at: string;
  context: Json;
  hidden: string[];
  rule: string;
  selection: { item: string; title: string }[];
  prose: string | null;
  link: string | null;
}

export interface Queue {
  reviewer: string;
  items: QueueItem[];
  decisions: Record<string, Decision>;
  unreviewable: {
    failed: number;
    invalid: number;
    prose_only: number;
    latest: { decision: string; problems: string[] }[];
  };
  waiting: { reports: number; directions: { direction: string; count: number; deferred: boolean }[] };
}

/** Which list to review. An empty one asks for the open questions. */
export interface QueueQuery {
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

/** A request that changes the store. Each is safe to send twice. Browsers keep these, so only add to it. */
export interface Write {
  route: "answers" | "answers/retract" | "pins" | "pins/remove" | "reports/defer";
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
  pin: Pin | null;
}

export interface Notice {
  text: string;
  tone: "hint" | "saved" | "refused";
}

/** Draws a question or a prompt in place of the answer buttons. It is called again after every action. */
export type Panel = () => HTMLElement;

/** What `make` takes as children. Whatever is falsy is left out, so that a child can have a condition. */
export type Child = Node | string | false | null | undefined;
