/** Users' JSON values: reading them without rounding, comparing them, and reading what a person typed. */

import type { Json, ValueType } from "./types.js";

/** JSON with the two functions that keep a number's digits. Older browsers lack them, and round such a number. */
const ExactJSON = JSON as Json;

/** The start of a frozen file. The queue leaves a large one's content out, and gives its number and size. */
const FILE = /^data:([\w.+-]+\/[\w.+-]+)(?:;demur-file=(\d+);bytes=(\d+))?(?:;[\w-]+=[^;,]*)*;base64,/;
const DATE = /^\d{4}-\d\d-\d\d$/;

/** Parse JSON. A whole number that is too long for JavaScript, such as an order's id, keeps its digits. */
export function parse(source: string): Json {
  const keepDigits: (key: string, value: Json, context?: {source: string}) => Json = (_, value, context) => {
    const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
    return isRounded && context ? ExactJSON.rawJSON(context.source) : value;
  };
  return JSON.parse(source, keepDigits);
}

/** Return whether a value is a list or an object. */
export function isNested(value: Json) {
  return typeof value === "object" && value !== null && !ExactJSON.isRawJSON?.(value);
}

/** Return whether two values are the same. */
export function same(first: Json, second: Json) {
  return JSON.stringify(first) === JSON.stringify(second);
}

/** Write a value for a person: text as it is, and anything else as JSON. */
export function valueText(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Describe a value that is a frozen file, and return null for any other. */
export function asFile(value: Json) {
  const match = typeof value === "string" && FILE.exec(value);
  if (!match) return null;
  const [start, type, number, bytes] = match;
  return { type: type.toLowerCase(), number, bytes: Number(bytes ?? ((value.length - start.length) * 3) / 4) };
}

/** Return the type of a value that is neither a list nor an object. */
export function typeOf(value: Json): ValueType {
  if (value === null) return "any";
  if (typeof value === "boolean") return "boolean";
  if (typeof value !== "string") return "number";
  return DATE.test(value) && parseTyped(value, "date") ? "date" : "string";
}

/** Read what a person typed as a value of a type. Nothing at all is null. Return undefined if it is not one. */
export function parseTyped(typed: string, type: ValueType): Json {
  const source = typed.trim();
  if (!source) return null;
  switch (type) {
    case "string":
      return source;
    case "boolean":
      return /^(true|false)$/.test(source) ? source === "true" : undefined;
    case "integer":
      return /^-?\d+$/.test(source) ? tryParse(source) : undefined;
    case "number":
      return /^-?\d+(\.\d+)?$/.test(source) ? tryParse(source) : undefined;
    case "decimal":
      return /^-?\d+(\.\d+)?$/.test(source) ? source : undefined;
    case "date":
      return new Date(source).toJSON()?.split("T")[0] === source ? source : undefined;
    case "any":
      return tryParse(source) ?? source;
  }
}

/** Parse JSON, or return undefined if it is not JSON. */
export function tryParse(source: string): Json {
  try {
    return parse(source);
  } catch {
    return undefined;
  }
}
