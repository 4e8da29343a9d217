/** The types of `demur`, the client for a product's server. Its names are those of the Python client. */

export type Id = string | number;

/** A call's time limit in seconds, retries included. The client's default is 10. */
export interface TimeLimit {
  timeout?: number;
}

export interface ClientOptions extends TimeLimit {
  /** The server's address. The default is DEMUR_URL. */
  url?: string;
  /** A `record` key. The default is DEMUR_KEY. */
  key?: string;
}

export interface Field {
  choices?: readonly (string | number | boolean)[];
  many?: boolean;
  /** Whether the choices are a scale, lowest first. */
  ordered?: boolean;
  type?: "text" | "string" | "integer" | "number" | "decimal" | "boolean" | "date";
}

export interface Declaration<Verdict extends string = string> {
  rule: string;
  kind?: "verdict" | "selection" | "fields" | "text";
  verdicts?: readonly Verdict[];
  /** Whether the verdicts are a scale, lowest first. */
  ordered?: boolean;
  hidden?: readonly NoInfer<Verdict>[];
  fields?: Record<string, Field>;
  /** The names of each tool's parameters. */
  tools?: Record<string, readonly string[]>;
  public_rule?: string;
  /** Null keeps decisions for ever. */
  keep_days?: number | null;
  /** How long unconfirmed reports are kept. Null keeps them for ever. */
  report_days?: number | null;
}

/** What the model decided. A wrong verdict or id is kept, as `invalid`, so the types do not rule it out. */
export type Output =
  | { verdicts: Record<Id, string | { verdict: string; confidence?: number; score?: number; reason?: string }> }
  | { selection: readonly Id[]; scores?: Record<Id, number>; prose?: string }
  | { fields: Record<Id, object>; reasons?: Record<Id, string>; confidences?: Record<Id, number> }
  | { prose: string }
  | { error: string };

/** One model call: all that the model saw, and what it decided. */
export interface Call<Item extends { id: Id } = { id: Id }> {
  input: { items: readonly Item[]; context?: unknown };
  output: Output & { calls?: readonly { tool: string; arguments: object }[] };
  id?: Id;
  domain?: string;
  subject?: Id;
  model?: string;
  attempts?: number;
  at?: Date | string;
  meta?: object;
}

/** A decision that the server has committed. `repeat` says that it was there already. */
export interface Decision {
  id: string;
  status: "ok" | "invalid" | "failed" | "prose_only";
  problems: string[];
  repeat: boolean;
}

export interface TicketOptions extends TimeLimit {
  viewer: Id;
  show_hidden?: boolean;
  /** Seconds. The default is 72 hours. */
  expires_in?: number;
}

export interface Feature<Verdict extends string = string> {
  readonly name: string;
  /** Send the declaration now. Otherwise the first of the other calls does. */
  declare(options?: TimeLimit): Promise<void>;
  /** Record one model call. */
  record<Item extends { id: Id }>(call: Call<Item> & TimeLimit): Promise<Decision>;
  /** Say what a person did with an item, and return whether it differs from the model. It is never an answer. */
  acted(decision: Id, item: Id, did: Verdict, options?: TimeLimit): Promise<boolean>;
  /** Make a ticket to a recorded decision, for the widget. */
  ticket(decision: Id, options: TicketOptions): Promise<string>;
  /** Make a ticket that carries the decision, which is stored only if the viewer disagrees. */
  seal<Item extends { id: Id }>(call: Call<Item> & TicketOptions): Promise<string>;
}

/** A client of one Demur server. It holds a key, so keep it out of the browser. */
export class Client {
  constructor(options?: ClientOptions);
  /** Declare a feature or, with only `name`, name one that exists. This makes no request. */
  feature<Verdict extends string = string>(name: string, declaration?: Declaration<Verdict>): Feature<Verdict>;
}

export interface FieldError {
  field: string;
  message: string;
}

/** A request that Demur refused, or that got no answer in time. */
export class DemurError extends Error {
  /** The API's code, such as `invalid` or `unavailable`. It is `not_demur` if something else replied. */
  code: string;
  /** The HTTP status, or 0 if there was no reply. */
  status: number;
  errors: FieldError[];
}
