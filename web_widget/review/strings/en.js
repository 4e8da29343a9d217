/** The review's words in English. Every other language has the same entries. */

/** @import { OfCount, OfCounts, OfText, OfTexts } from "./types.js" */

export const ENGLISH = {
  language: "en",
  otherLanguage: "es",
  otherLanguageName: "Español",
  /** @type {OfText} */
  quoted: (words) => `“${words}”`,
  or: " or ",

  // The frame
  /** @type {OfText} */
  reviewingAs: (name) => `Reviewing as ${name}`,
  items: "Items",
  reports: "Reports",
  help: "Help",
  progress: "Progress",
  /** @type {OfCounts} */
  doneOf: (count, total) => `${count} of ${total}`,
  introduction: "Did the model follow its rule? Your corrections will test its next version.",
  outcomes: {
    open: "not answered",
    unsaved: "not saved yet",
    agreed: "agreed",
    disagreed: "disagreed",
    deferred: "deferred",
  },

  // Finding other items
  find: "Find",
  findTitle: "Find other items",
  findLabel: "Words in an item, answered or not, or the id of a case",
  onlyDomain: "Only the items from:",
  /** @type {Record<string, string[]>} */
  lists: {
    open: ["To review", "what most needs you"],
    deferred: ["Deferred items", "what you left for later"],
    contested: ["Contested items", "where reviewers differ"],
    ruleChanged: ["Cases to reaffirm", "judged before the rule changed"],
    older: ["Older items too", "not only the last week"],
    overlap: ["A second opinion", "also what others answered"],
  },

  // Why an item is asked about
  /** @type {OfCount} */
  reportedBy: (count) => `Reported by ${count}`,
  reportedSince: "Reported since it was answered",
  /** @type {Record<string, string>} */
  reasons: {
    reported: "Reported",
    acted_otherwise: "Someone acted otherwise",
    shown: "Shown in the product",
    near_line: "Hidden, but near the line",
    spot_check: "Random spot check",
    contested: "Reviewers differ",
    case: "Kept as a case",
    flagged: "Someone flagged it",
    versions_differ: "Another version differs",
    unsure: "The model was unsure",
    reads_like_other: "Reads like another verdict",
    like_disagreements: "Like earlier mistakes",
    often_wrong: "This verdict is often wrong",
  },

  // The item
  currentItem: "The current item",
  modelDecided: "The model decided",
  modelWrote: "The model wrote",
  unjudged: "No verdict",
  included: "Included",
  omitted: "Left out",
  noValue: "empty",
  hidden: "hidden from users",
  /** @type {OfCounts} */
  rankOf: (count, total) => `number ${count} of ${total}`,
  /** @type {OfTexts} */
  scale: (lowest, highest) => `on a scale from ${lowest} to ${highest}`,
  /** @type {OfText} */
  confidence: (value) => `confidence ${value}`,
  /** @type {OfText} */
  score: (value) => `score ${value}`,
  selection: "The model’s selection",
  context: "Context that the model had",
  showTheRest: "Show the rest",
  openSource: "Open the source ↗",
  /** @type {OfTexts} */
  itemOfDecision: (item, decision) => `Item ${item} of decision ${decision}`,
  /** @type {OfCount} */
  viewersSay: (count) => (count === 1 ? "1 viewer says" : `${count} viewers say`),
  confirmThis: "Confirm this one",
  someoneActed: "In the product",
  /** @type {OfText} */
  treatedAs: (verdict) => `Someone treated it as “${verdict}”. That is a hint, and no answer.`,
  yourAnswer: "Your answer",
  yourNote: "Your note",
  unsavedChanges: "Your changes, not saved",
  aboutContests: "This gives no case until one of you changes their answer, or an admin makes a final ruling.",
  ruleHasChanged: "The rule has changed",
  ruleRemoved: "It no longer says:",
  ruleAdded: "It now says:",
  sameSentences: "Only its order or its spacing differs.",
  /** @type {OfText} */
  pinnedAs: (shape) => `Pinned as “${shape}”`,
  claims: {
    /** @type {OfText} */
    verdict: (verdict) => `it should be ${verdict}`,
    /** @type {OfText} */
    at_most: (verdict) => `it should be at most ${verdict}`,
    /** @type {OfText} */
    at_least: (verdict) => `it should be at least ${verdict}`,
    include: "it should be included",
    omit: "it should be left out",
    /** @type {OfText} */
    before: (title) => `it should come before “${title}”`,
    /** @type {OfTexts} */
    field: (name, value) => `the field ${name} should be ${value}`,
    /** @type {OfTexts} */
    has: (name, value) => `the list ${name} should have ${value}`,
    /** @type {OfTexts} */
    has_not: (name, value) => `the list ${name} should not have ${value}`,
    /** @type {OfText} */
    must: (phrases) => `it must say ${phrases}`,
    /** @type {OfText} */
    must_not: (phrases) => `it must not say ${phrases}`,
    note: "something is wrong",
  },
  /** @type {OfText} */
  verdictWasRight: (verdict) => `“${verdict}” was right`,
  modelWasRight: "the model was right",
  ruleAtFault: "the rule is at fault",
  ruling: "final ruling",

  // The buttons
  agree: "Agree",
  disagree: "Disagree",
  defer: "Defer",
  confirmReport: "Confirm report",
  rejectReport: "Reject report",
  seeTheRule: "See the rule",
  sayWhat: "say what is right",
  answerOtherwise: "or answer otherwise",
  noOpinion: "no opinion for now",
  reaffirm: "Reaffirm",
  withdraw: "Withdraw",
  withdrawsWhat: "your answer, and its case",
  undo: "Undo",
  note: "Note",
  pin: "Pin",
  takeBack: "Take back",
  previous: "Previous",
  next: "Next",
  deferTheRest: "Defer the rest",
  deferGroup: "Defer this group",
  finish: "Finish",
  lookBack: "Look back",
  back: "Back",
  tryAgain: "Try again",
  search: "Search",
  noMatch: "Nothing matches.",

  // The rule question
  theRule: "The rule",
  noRule: "No rule was declared for this feature.",
  askVerdict: "By the rule, what should this have been?",
  askFields: "By the rule, which field is wrong?",
  askWords: "By the rule, what is wrong with the words?",
  askStillHolds: "By today’s rule, does the answer still hold?",
  askBetterRule: "By a better rule, what should this have been?",
  followedTheRule: "It followed the rule",
  ruleIsWrong: "The rule is wrong",
  saveAsCase: "Save as a case",
  asModelSaid: "the model’s",
  asReported: "as reported",
  shouldInclude: "Included",
  shouldOmit: "Left out",
  shouldComeBefore: "Earlier in the order…",
  beforeWhich: "It should have come before which item?",
  proseIsWrong: "The text is wrong…",
  orLower: "or lower",
  orHigher: "or higher",
  exactly: "Only that exact value",
  /** @type {OfText} */
  makeExact: (verdict) => `Make the last exactly ${verdict}`,
  /** @type {OfText} */
  askField: (name) => `What should ${name} be?`,
  /** @type {OfText} */
  askTags: (name) => `What should ${name} have?`,
  shouldBeEmpty: "It should be empty",
  set: "Set",
  add: "Add",
  remove: "Remove",
  doneEditing: "Done",
  types: {
    string: "text",
    integer: "a whole number, such as 12",
    number: "a number, such as 14.5",
    decimal: "a number, such as 14.50",
    boolean: "yes or no",
    date: "a date, such as 2026-12-24",
    json: "a value in JSON",
    any: "text or a number",
  },
  /** @type {OfText} */
  notOfType: (expected) => `That does not fit this field. Type ${expected}.`,
  mustSay: "It must say…",
  mustNotSay: "It must not say…",
  wordsItHas: "words that the reply has",
  wordsItLacks: "words that the reply lacks",
  askMustSay: "What must it say?",
  askMustNotSay: "What must it not say?",
  wordsLabel: "Words, with | between alternatives",
  howToPick: "Pick the first word and then the last, or type them.",
  needsWords: "Give at least one word.",
  replyLacks: "The reply does not have those words. Pick whole words from it.",
  /** @type {OfText} */
  replyHas: (phrase) => `The reply already says “${phrase}”. Give words that it lacks.`,

  // Notes, pins and groups
  noteLabel: "What should the next person know?",
  keepNote: "Keep the note",
  noteWaits: "The note will go with your answer.",
  askShape: "Agree, and keep it as a case",
  aboutPins: "A pin keeps something that the model got right, so that it stays right. What is it an example of?",
  ownShape: "Or give it a name of your own",
  needsName: "Type a name first.",
  pinUnnamed: "Pin without a name",
  removePin: "Remove the pin",
  askKeptWords: "Which words must stay as they are?",
  cannotPinDisagreement: "A disagreement is a case already. A pin keeps what the model got right.",
  cannotPinUnjudged: "The model decided nothing about this item, so there is nothing to pin.",
  /** @type {Record<string, string[]>} */
  shapes: {
    empty: ["Empty", "nothing worth showing"],
    saturated: ["Saturated", "more good items than room"],
    "missing field": ["Missing field", "something usual is absent"],
    "buried urgent": ["Buried urgent", "what matters comes late"],
    "conflicting priorities": ["Conflicting priorities", "the rule pulls two ways"],
    "ordinary day": ["Ordinary day", "nothing special"],
  },
  /** @type {OfCount} */
  reportsWaiting: (count) => (count === 1 ? "1 item has reports waiting" : `${count} items have reports waiting`),
  aboutGroups:
    "Choose a group to review only that. A few cases cover a group: defer the rest, and it returns when it grows.",
  /** @type {OfCount} */
  itemCount: (count) => (count === 1 ? "1 item" : `${count} items`),
  allItems: "All items",

  // Saving
  saving: "Saving…",
  /** @type {OfText} */
  savedAgreement: (claim) => `Saved. Agreed: ${claim}.`,
  /** @type {OfText} */
  savedRejection: (claim) => `Saved. Report rejected: ${claim}.`,
  /** @type {OfText} */
  savedCase: (claim) => `Saved. Kept as a case: ${claim}.`,
  savedDeferral: "Saved. Deferred, with no opinion given.",
  deferredWithChanges: "Deferred. Your changes are not saved: Undo and then Disagree returns to them.",
  /** @type {OfText} */
  savedReaffirmation: (claim) => `Saved. Reaffirmed: ${claim}.`,
  savedWithdrawal: "Saved. Your answer is withdrawn.",
  /** @type {OfText} */
  savedGroup: (direction) => `Saved. The group ${direction} is deferred until it grows.`,
  savedPin: "Saved. Pinned as a case.",
  savedUnpin: "Saved. The pin is removed.",
  savedNote: "Saved your note.",
  savedUndo: "Undone.",
  savedTakeBack: "Your answer was taken back.",
  savedContested: "Saved, but another reviewer differs, so it gives no case.",
  savedOverruled: "Saved, but a ruling decides this item, so your answer gives no case.",
  answerStands: "Your answer stands.",
  answeredElsewhere: "You have answered that item elsewhere, and that answer stands.",
  sentElsewhere: "Another tab has sent that answer.",
  nothingChanged: "Back at that item. Its answer had not changed.",
  nothingToUndo: "Nothing to undo.",
  /** @type {OfTexts} */
  notSaved: (title, cause) => `The server refused “${title}”. ${cause}`,
  /** @type {OfText} */
  earlierNotSaved: (cause) => `The server refused an answer from your last visit. ${cause}`,
  itemGone: "It was deleted after this review began.",
  /** @type {OfCount} */
  waitingKept: (count) =>
    count === 1
      ? "1 answer has not reached the server. This browser keeps it, and goes on trying."
      : `${count} answers have not reached the server. This browser keeps them, and goes on trying.`,
  /** @type {OfCount} */
  waitingNotKept: (count) =>
    count === 1
      ? "1 answer has not reached the server, and this browser cannot keep it. Leave this page open."
      : `${count} answers have not reached the server, and this browser cannot keep them. Leave this page open.`,

  // The summary
  summary: "Summary",
  done: "That is all. Thank you.",
  mayClose: "The server has every answer, so you can close this page.",
  soFar: "Your review so far",
  /** @type {OfCount} */
  itemsLeft: (count) =>
    count === 1
      ? "1 item is unanswered. It can wait."
      : `${count} items are unanswered. They can wait.`,
  someRefused: "The server did not take every answer.",
  someUnsaved: "Some of your changes are not saved, and closing this page drops them.",
  almostDone: "Almost done",
  /** @type {OfCount} */
  stillSending: (count) =>
    count === 1
      ? "1 answer is still on the way, and not counted below."
      : `${count} answers are still on the way, and not counted below.`,
  nothingHere: "Nothing to review",
  nothingToAsk: "No recent decision needs you. Come back later.",
  listIsEmpty: "This list is empty.",
  yourCorrections: "Your corrections",
  /** @type {OfCount} */
  pinnedCount: (count) => (count === 1 ? "You pinned 1 item." : `You pinned ${count} items.`),
  /** @type {OfCount} */
  withdrawnCount: (count) => (count === 1 ? "You withdrew 1 answer." : `You withdrew ${count} answers.`),
  carryOn: "Carry on",
  reviewMore: "Review more",
  lookAgain: "Look for more",
  groupHasMore: "This group has more reports. A few cases cover it, so you can defer the rest until it grows.",
  moreOfGroup: "More of this group",
  /** @type {OfCount} */
  unreviewable: (count) =>
    count === 1
      ? "1 decision failed or had no usable output"
      : `${count} decisions failed or had no usable output`,

  // Interruptions
  loading: "Loading…",
  listRefused: "That cannot be shown",
  unreachable: ["The server did not answer", "Check your connection, and try again."],
  /** @type {Record<string, string[]>} */
  deadLinks: {
    link_expired: [
      "This link has expired",
      "Ask whoever sent it for a new one. The answers that reached the server stay.",
    ],
    unauthorized: [
      "This link no longer works",
      "It was revoked, or belongs to another server. Ask whoever sent it for a new one.",
    ],
    no_link: [
      "This link is incomplete",
      "Open the whole link, with all that follows the #, or ask whoever sent it for a new one.",
    ],
  },
  /** @type {OfCount} */
  keptForNewLink: (count) =>
    count === 1
      ? "1 answer has not reached the server. Open the new link in this browser to send it."
      : `${count} answers have not reached the server. Open the new link in this browser to send them.`,
  theyRun: "They make one with:",

  // The help
  helpTitle: "Did the model follow its rule?",
  useKeys: "Keyboard shortcuts",
  meanings: [
    ["Agree", "The model followed the rule, even if you would have chosen otherwise."],
    ["Disagree", "Say what it should have been. That becomes a case, which later versions are tested on."],
    ["Defer", "You are not sure, or have no time. Like Enter and leaving, it gives no opinion."],
    ["Report", "Someone disagreed in the product. It becomes a case only if you confirm it."],
    ["Pin", "Keep something that the model got right as a case too."],
  ],
};
