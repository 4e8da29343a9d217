/** Users' JSON values: reading them without rounding, comparing them, and reading what a person typed. */

/** @import { FieldSpec, Json } from "./types.js" */

/** JSON with the two functions that keep a number's digits. Older browsers lack them, and round such a number. */
const ExactJSON = /** @type {Json} */ (JSON);

const BOOLEAN_WORDS = new Map([
  ["true", true],
  ["yes", true],
  ["sí", true],
  ["false", false],
  ["no", false],
]);

/**
 * Parse JSON. A whole number that is too long for JavaScript, such as an order's id, keeps its digits.
 * @param {string} source
 * @returns {Json}
 */
export function parse(source) {
  /** @type {(key: string, value: Json, context?: {source: string}) => Json} */
  const keepDigits = (_, value, context) => {
    const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
    return isRounded && context ? ExactJSON.rawJSON(context.source) : value;
  };
  return JSON.parse(source, keepDigits);
}

/**
 * Return whether a value is a list or an object.
 * @param {Json} value
 */
export function isNested(value) {
  return typeof value === "object" && value !== null && !ExactJSON.isRawJSON?.(value);
}

/**
 * Return whether two values are the same.
 * @param {Json} first
 * @param {Json} second
 */
export function same(first, second) {
  return JSON.stringify(first) === JSON.stringify(second);
}

/**
 * Write a value for a person: text as it is, and anything else as JSON.
 * @param {Json} value
 * @returns {string}
 */
export function valueText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * Return the type in which a correction is read: the declared one, or else that of the model's value.
 * @param {FieldSpec} field
 * @param {Json} recorded
 * @returns {NonNullable<FieldSpec["type"]> | "json" | "any"}
 */
export function typeOf(field, recorded) {
  if (field.type) return field.type;
  if (recorded === null) return "any";
  if (isNested(recorded)) return "json";
  if (typeof recorded === "string") return "string";
  if (typeof recorded === "boolean") return "boolean";
  return "number";
}

/**
 * Read what a person typed as a value of a type. Nothing at all is null. Return undefined if it is not one.
 * @param {string} typed
 * @param {ReturnType<typeof typeOf>} type
 * @returns {Json}
 */
export function parseTyped(typed, type) {
  const source = typed.trim();
  if (!source) return null;
  switch (type) {
    case "string":
      return source;
    case "boolean":
      return BOOLEAN_WORDS.get(source.toLowerCase());
    case "integer":
      return /^-?\d+$/.test(source) ? tryParse(source) : undefined;
    case "number":
      return /^-?\d+(\.\d+)?$/.test(source) ? tryParse(source) : undefined;
    case "decimal":
      return /^-?\d+(\.\d+)?$/.test(source) ? source : undefined;
    case "date":
      return new Date(source).toJSON()?.split("T")[0] === source ? source : undefined;
    case "json":
      return tryParse(source);
    case "any":
      return tryParse(source) ?? source;
  }
}

/**
 * Parse JSON, or return undefined if it is not JSON.
 * @param {string} source
 * @returns {Json}
 */
export function tryParse(source) {
  try {
    return parse(source);
  } catch {
    return undefined;
  }
}
