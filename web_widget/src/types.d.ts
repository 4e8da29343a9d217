/** The widget's shared types. The replies match those in server/demur/domain/payloads.py. */

import type { STRINGS } from "./strings.js";

/** What a viewer said about an item. */
export interface Answer {
  answer: "disagreed" | "agreed" | "deferred";
  expected?: string | null;
  before?: string | null;
  note?: string | null;
}

/** One item as the viewer may see it. `item` is its id, and `mine` is the viewer's own answer. */
export interface Item {
  item: string;
  title: string;
  verdict: string | null;
  hidden: boolean;
  mine: Answer | null;
}

/** All that a ticket lets its viewer see. */
export interface View {
  kind: "verdict" | "selection";
  verdicts: string[];
  hidden: string[];
  public_rule: string | null;
  show_hidden: boolean;
  items: Item[];
}

/** The reply of each route under /widget/v1/. */
export interface Replies {
  view: View;
  answers: { answer: Answer["answer"] };
  "answers/retract": { retracted: boolean };
  actions: { differs: boolean };
}

export type Route = keyof Replies;

/** A request's body, without its ticket. */
export type Fields = { item?: string; did?: string } & Partial<Answer>;

/** Why a request failed. `code` is the API's, and `status` is 0 if there was no reply. */
export interface Failure {
  route: Route;
  code: string;
  status: number;
  message?: string;
  /** Whether sending the same request again could work. */
  canRetry: boolean;
}

export type StringName = keyof typeof STRINGS;

/** The quiet buttons at the foot of a screen: what each does, by the name of its string. */
export type Links = Partial<Record<StringName, () => void>>;

/** What an open widget shows, and what the keyboard can do there. */
export interface Screen {
  card: HTMLFieldSetElement;
  /** The text field that typed letters go to. */
  input?: HTMLInputElement;
  /** What `d` does. */
  defer?: () => void;
  /** What Enter does in the text field. */
  save?: () => void;
  hasUnsavedNote?: () => boolean;
}

/** What a conversation needs from the element that it belongs to. */
export interface Owner {
  /** Dispatch `demur-NAME` to the page. */
  emit(name: string, detail: object): void;
  /** Bring the page up to date, after some state has changed. */
  redraw(): void;
  /** Whether the viewer can see this conversation's button. */
  isVisible(): boolean;
}
