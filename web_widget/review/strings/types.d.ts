/** The shapes of the strings that take values. */

export type OfCount = (count: number) => string;
export type OfCounts = (count: number, total: number) => string;
export type OfText = (words: string) => string;
export type OfTexts = (first: string, second: string) => string;
