/** The types of `demur/widget`. Importing it also makes `<demur-button>` and its events known to TypeScript. */

/**
 * Define `<demur-button>`, which then talks to the Demur at `server`.
 * On a server this does nothing, and calling it twice is harmless.
 */
export function defineWidget(options: { server: string }): void;

/** One thing that a disagreement asks of the output. */
export interface Check {
  op: string;
  item?: string;
  /** The field, for `field`, `has` and `has_not`. */
  name?: string;
  /** The verdict or the value, for `at_most`, `at_least` and `field`. */
  is?: unknown;
  /** The list's element, for `has` and `has_not`. */
  value?: unknown;
}

/** The server has confirmed an answer, a note or an undo. */
export type DemurAnswerEvent = CustomEvent<{
  item: string;
  /** Null after an undo. */
  answer: "disagreed" | "agreed" | "deferred" | null;
  expected?: string;
  before?: string;
  checks?: Check[];
  note?: string;
}>;

/** A request failed. `code` is the API's, and `status` is 0 if there was no reply. */
export type DemurErrorEvent = CustomEvent<{ item?: string; code: string; status?: number; message?: string }>;

/** The ticket has expired. Give `renew` a new one for the same decision, and what was waiting is sent again. */
export type DemurExpiredEvent = CustomEvent<{ item?: string; renew(ticket: string): void }>;

export interface DemurButtonElement extends HTMLElement {
  /** Report what the person did, as the verdict that it resembles. This is never an answer. */
  acted(verdict: string | number | boolean): Promise<void>;
}

export interface DemurButtonAttributes {
  ticket?: string;
  /** The item's id. Without it the button is about the decision's only item, or else asks what is missing. */
  item?: string | number;
  "item-title"?: string;
  /** JSON from verdicts, and fields' names and choices, to the words that viewers see. */
  labels?: string;
  /** JSON that replaces the widget's own strings. */
  strings?: string;
  /** How often `acted` may raise the question: once for each page load, or on every correction. */
  ask?: "once" | "always";
}

/** Listeners as props, which need React 19. */
interface DemurButtonListeners {
  "ondemur-answer"?: (event: DemurAnswerEvent) => void;
  "ondemur-error"?: (event: DemurErrorEvent) => void;
  "ondemur-expired"?: (event: DemurExpiredEvent) => void;
}

declare global {
  interface HTMLElementTagNameMap {
    "demur-button": DemurButtonElement;
  }

  interface GlobalEventHandlersEventMap {
    "demur-answer": DemurAnswerEvent;
    "demur-error": DemurErrorEvent;
    "demur-expired": DemurExpiredEvent;
  }

  // This merges with React's types where a project has them. Importing "react" instead would fail in a project
  // without it, and in one that links to this package's folder.
  namespace React {
    interface HTMLAttributes<T> {}
    interface ClassAttributes<T> {}

    namespace JSX {
      interface IntrinsicElements {
        "demur-button": DemurButtonAttributes &
          DemurButtonListeners &
          HTMLAttributes<DemurButtonElement> &
          ClassAttributes<DemurButtonElement>;
      }
    }
  }
}

export {};
