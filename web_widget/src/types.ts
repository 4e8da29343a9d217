/** The widget's shared types. The replies match those in server/demur/domain/payloads.py. */

import type { Check as PublicCheck } from "../types/widget.js";
import type { Settings } from "./settings.js";
import type { STRINGS } from "./strings.js";

/** Users' own JSON. */
export type Json = any;

/** A check, with the fields that only a reviewer's can have. */
export interface Check extends PublicCheck {
  is?: Json;
  value?: Json;
  any?: string[];
  other?: string;
  tool?: string;
  with?: Record<string, Json>;
}

/** How a typed value is read. `any` is for one whose field declares no type, and which the model left empty. */
export type ValueType = "string" | "integer" | "number" | "decimal" | "boolean" | "date" | "any";

/** One part of an output. Its type says how it is corrected. */
export interface NamedValue {
  name: string;
  type: "choice" | "scale" | "set" | "value" | "text" | "order" | "calls";
  value: Json;
  choices?: Json[];
  value_type?: ValueType;
  /** For calls: the parameters of each tool. */
  tools?: Record<string, string[]>;
}

/** What a viewer said about an item. */
export interface Answer {
  answer: "disagreed" | "agreed" | "deferred";
  expected?: string | null;
  before?: string | null;
  checks?: Check[];
  note?: string | null;
}

/** What a viewer has said so far about an item's fields. */
export interface Correction {
  checks: Check[];
  note: string;
}

/** One item as the viewer may see it. `item` is its id, and `mine` is the viewer's own answer. */
export interface Item {
  item: string;
  title: string;
  values: NamedValue[];
  hidden: boolean;
  mine: Answer | null;
}

/** All that a ticket lets its viewer see. */
export interface View {
  verdicts: string[];
  /** Those of the whole output. */
  values: NamedValue[];
  /** Whether a note alone is an answer. */
  takes_notes: boolean;
  hidden: string[];
  public_rule: string | null;
  show_hidden: boolean;
  items: Item[];
}

/** The reply of each route under /widget/v1/. */
export interface Replies {
  view: View;
  views: { results: Partial<View>[] };
  answers: { answer: Answer["answer"] | null; mine: Answer | null; superseded?: true };
  "answers/retract": { retracted: boolean; mine: Answer | null; superseded?: true };
  actions: { differs: boolean };
}

export type Route = keyof Replies;

/** A request's body. */
export interface Fields extends Partial<Answer> {
  ticket?: string;
  tickets?: string[];
  item?: string;
  did?: string;
  said_at?: number;
  note_only?: boolean;
}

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
  /** The string that says what would be lost with this screen, if anything would. */
  unsaved?: () => StringName | false | undefined;
  /** The whole note that saving would send, on a screen that asks for a new one. */
  draft?: () => string;
}

/** One button among a screen's choices. With `isOn` it is a toggle. */
export interface Choice {
  text: string;
  choose(): void;
  isOn?: () => boolean;
}

/** A screen's text field for a note. */
export interface Note {
  label: StringName;
  /** The text that the server has. */
  saved(): string;
  onEdit(): void;
  onSave(text: string): void;
}

/** The item that a screen is about, and what the screen can do. */
export interface Topic {
  settings: Settings;
  view: View;
  item: Item;
  /** The item's verdict, if that is all that the model says about it. */
  verdict?: NamedValue;
  /** The item's title, or "" where the page shows it. */
  title: string;
  /** What stands above every question: the title and the public rule. */
  lines: string[];
  send(answer: Answer, isNoteEdit?: boolean): void;
  defer(): void;
  undo(): void;
  /** Say that the viewer has changed something that is not sent yet. */
  onEdit(): void;
  /** Show a further screen. It is given the action that goes back to the present one. */
  descend(makeScreen: (back: () => void) => Screen): void;
}

/** What a conversation needs from the element that it belongs to. */
export interface Owner {
  /** Dispatch `demur-NAME` to the page. */
  emit(name: string, detail: object): void;
  /** Bring the page up to date, after some state has changed. */
  redraw(): void;
  /** Whether the button is "Something missing?". */
  isForMissing(): boolean;
  /** Whether the viewer can see this conversation's button. */
  isVisible(): boolean;
}
