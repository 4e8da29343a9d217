/** The review's words, each in English and in Spanish. */

/** The language that the address asks for, or else the first of the browser's that the review speaks. */
const wanted = [...new URLSearchParams(location.search).getAll("lang"), ...navigator.languages];
export const language = wanted.map((tag) => tag.split("-")[0]).find((code) => code === "en" || code === "es") ?? "en";

/** Choose the words in the review's language. */
function say<Words>(en: Words, es: Words) {
  return language === "es" ? es : en;
}

/** Make a string that takes values, which go where it has {0} and {1}. */
function fill(en: string, es: string): (...values: unknown[]) => string {
  return (...values) => say(en, es).replace(/\{(\d)\}/g, (_, index) => String(values[index]));
}

/** Make a string that takes a count, from each language's words for one and for many. */
function plural(en: string[], es: string[]): (count: number) => string {
  return (count) => say(en, es)[count === 1 ? 0 : 1].replace("{0}", String(count));
}

export const text = {
  otherLanguageName: say("Español", "English"),
  quoted: fill("“{0}”", "«{0}»"),
  or: say(" or ", " o "),

  // The frame
  title: say("Review", "Revisión"),
  reviewingAs: fill("Reviewing as {0}", "Revisas como {0}"),
  items: say("Items", "Lista"),
  reports: say("Reports", "Avisos"),
  help: say("Help", "Ayuda"),
  progress: say("Progress", "Progreso"),
  doneOf: fill("{0} of {1}", "{0} de {1}"),
  introduction: say(
    "Did the model follow its rule? Your corrections will test its next version.",
    "¿Siguió el modelo su regla? Tus correcciones pondrán a prueba su próxima versión.",
  ),
  outcomes: {
    open: say("not answered", "sin responder"),
    unsaved: say("not saved yet", "sin guardar"),
    agreed: say("agreed", "de acuerdo"),
    disagreed: say("disagreed", "en desacuerdo"),
    deferred: say("deferred", "para después"),
    rejected: say("report rejected", "aviso rechazado"),
    withdrawn: say("taken back", "retirada"),
  },

  // Finding other items
  find: say("Find", "Buscar"),
  findTitle: say("Find other items", "Buscar otros elementos"),
  findLabel: say(
    "Words in an item, answered or not, or the id of a case",
    "Palabras de un elemento, respondido o no, o el id de un caso",
  ),
  onlyDomain: say("Only the items from:", "Solo los elementos de:"),
  lists: {
    open: say(["To review", "what most needs you"], ["Por revisar", "lo que más te necesita"]),
    deferred: say(["Deferred items", "what you left for later"], ["Aplazados", "lo que dejaste para después"]),
    answered: say(["Your answers", "the newest first"], ["Tus respuestas", "primero las más recientes"]),
    contested: say(
      ["Reviewers differ", "where no case can be made yet"],
      ["Los revisores discrepan", "aún no crean un caso"],
    ),
    rule_changed: say(
      ["Judged under an older rule", "say whether each still holds"],
      ["Juzgados con otra regla", "di si siguen valiendo"],
    ),
    since: say(["Older items too", "not only the last week"], ["También los antiguos", "no solo la última semana"]),
    overlap: say(
      ["A second opinion", "also what others answered"],
      ["Una segunda opinión", "también lo ya respondido"],
    ),
  } as Record<string, string[]>,

  // Why an item is asked about
  reportedBy: plural(["Reported by 1", "Reported by {0}"], ["1 aviso", "{0} avisos"]),
  reportedSince: say("Reported again", "Con nuevos avisos"),
  reasons: {
    reported: say("Reported", "Con avisos"),
    acted_otherwise: say("Treated differently", "Alguien hizo otra cosa"),
    shown: say("Shown in the product", "Mostrado en el producto"),
    near_line: say("Hidden, but doubtful", "Oculto, pero por poco"),
    spot_check: say("Random spot check", "Comprobación al azar"),
    contested: say("Reviewers differ", "Los revisores discrepan"),
    case: say("Kept as a case", "Guardado como caso"),
    flagged: say("Someone asked for a look", "Alguien pidió revisarlo"),
    versions_differ: say("Another version differs", "Otra versión decide otra cosa"),
    unsure: say("The model was unsure", "El modelo dudaba"),
    reads_like_other: say("Reads like another verdict", "Se parece a otro veredicto"),
    like_disagreements: say("Like earlier mistakes", "Se parece a errores anteriores"),
    often_wrong: say("This verdict is often wrong", "Este veredicto suele fallar"),
  } as Record<string, string>,

  // The item
  currentItem: say("The current item", "El elemento actual"),
  modelDecided: say("The model decided", "El modelo decidió"),
  modelWrote: say("The model wrote", "El modelo escribió"),
  unjudged: say("No verdict", "Sin veredicto"),
  included: say("Included", "Incluido"),
  omitted: say("Left out", "Omitido"),
  noValue: say("empty", "vacío"),
  hidden: say("hidden from users", "oculto a los usuarios"),
  rankOf: fill("number {0} of {1}", "número {0} de {1}"),
  scale: fill("on a scale from {0} to {1}", "en una escala de {0} a {1}"),
  confidence: fill("confidence {0}", "confianza {0}"),
  score: fill("score {0}", "puntuación {0}"),
  selection: say("The model’s selection", "La selección del modelo"),
  context: say("What else the model had", "Qué más tenía el modelo"),
  showTheRest: say("Show the rest", "Mostrar el resto"),
  markdownSource: say("Show the Markdown", "Mostrar el Markdown"),
  roles: {
    system: say("System prompt", "Instrucciones del sistema"),
    user: say("User", "Usuario"),
    assistant: say("Assistant", "Asistente"),
  },
  earlierTurns: plural(["1 earlier turn", "{0} earlier turns"], ["1 turno anterior", "{0} turnos anteriores"]),
  toolCalls: say("Tool calls", "Llamadas a herramientas"),
  callCount: plural(["1 tool call", "{0} tool calls"], ["1 llamada", "{0} llamadas"]),
  arguments: say("All the arguments", "Todos los argumentos"),
  result: say("The whole result", "Todo el resultado"),
  toolFailed: say("Error", "Error"),
  image: fill("{0} image", "Imagen {0}"),
  download: say("Download", "Descargar"),
  fileFailed: fill(
    "{0}. It could not be loaded. Open this item again to retry.",
    "{0}. No se pudo cargar. Abre de nuevo este elemento para reintentarlo.",
  ),
  openSource: say("Open the source ↗", "Abrir el origen ↗"),
  itemOfDecision: fill("Item {0} of decision {1}", "Elemento {0} de la decisión {1}"),
  viewersSay: plural(["1 viewer says", "{0} viewers say"], ["1 persona dice", "{0} personas dicen"]),
  confirmThis: say("Confirm this one", "Confirmar este"),
  someoneActed: say("In the product", "En el producto"),
  treatedAs: fill(
    "Someone treated it as “{0}”. That is a hint, and no answer.",
    "Alguien lo trató como «{0}». Es una pista, no una respuesta.",
  ),
  yourAnswer: say("Your answer", "Tu respuesta"),
  yourNote: say("Your note", "Tu nota"),
  unsavedChanges: say("Your changes, not saved", "Tus cambios, sin guardar"),
  discard: say("Discard them", "Descartarlos"),
  aboutContests: say(
    "This gives no case until one of you changes their answer, or an admin gives a final answer.",
    "No crea un caso hasta que alguien cambie su respuesta o un administrador dé la respuesta final.",
  ),
  ruleHasChanged: say("The rule has changed", "La regla ha cambiado"),
  ruleRemoved: say("It no longer says:", "Ya no dice:"),
  ruleAdded: say("It now says:", "Ahora dice:"),
  sameSentences: say("Only its order or its spacing differs.", "Solo cambian el orden o los espacios."),
  pinnedAs: fill("Pinned as “{0}”", "Fijado como «{0}»"),
  claims: {
    it: say("it ", ""),
    theField: fill("the field {0} ", "el campo {0} "),
    field: fill("should be {0}", "debería ser {0}"),
    at_most: fill("should be at most {0}", "debería ser como mucho {0}"),
    at_least: fill("should be at least {0}", "debería ser al menos {0}"),
    must: fill("must say {0}", "debe decir {0}"),
    must_not: fill("must not say {0}", "no debe decir {0}"),
    include: say("it should be included", "debería incluirse"),
    omit: say("it should be left out", "debería omitirse"),
    before: fill("it should come before “{0}”", "debería ir antes de «{0}»"),
    has: fill("the list {0} should have {1}", "la lista {0} debería tener {1}"),
    has_not: fill("the list {0} should not have {1}", "la lista {0} no debería tener {1}"),
    called: fill("it should have called {0}", "debería haber llamado a {0}"),
    not_called: fill("it should not have called {0}", "no debería haber llamado a {0}"),
    with: fill(" with {0}", " con {0}"),
    note: say("something is wrong", "algo está mal"),
  },
  verdictWasRight: fill("“{0}” was right", "«{0}» era correcto"),
  modelWasRight: say("the model was right", "el modelo acertó"),
  ruleAtFault: say("the rule is at fault", "el fallo es de la regla"),
  finalAnswer: say("final answer", "respuesta final"),

  // The buttons
  agree: say("Agree", "De acuerdo"),
  disagree: say("Disagree", "Discrepar"),
  defer: say("Defer", "Aplazar"),
  confirmReport: say("Confirm report", "Confirmar aviso"),
  rejectReport: say("Reject report", "Rechazar aviso"),
  yourAnswerStands: say("your answer stands", "tu respuesta se mantiene"),
  earlierAnswerStands: say("the earlier answer stands", "sigue la respuesta anterior"),
  sayWhat: say("say what is right", "indica lo correcto"),
  answerOtherwise: say("Another answer", "Otra respuesta"),
  noOpinion: say("no opinion for now", "sin opinar por ahora"),
  stillHolds: say("It still holds", "Sigue valiendo"),
  takesBackWhat: say("your answer, and its case", "tu respuesta y su caso"),
  undo: say("Undo", "Deshacer"),
  note: say("Note", "Nota"),
  pin: say("Pin", "Fijar"),
  takeBack: say("Take back", "Retirar"),
  previous: say("Previous", "Anterior"),
  next: say("Next", "Siguiente"),
  deferTheRest: say("Defer the rest", "Aplazar el resto"),
  deferGroup: say("Defer this group", "Aplazar este grupo"),
  finish: say("Finish", "Terminar"),
  lookBack: say("Look back", "Volver a mirar"),
  back: say("Back", "Atrás"),
  tryAgain: say("Try again", "Reintentar"),
  search: say("Search", "Buscar"),
  noMatch: say("Nothing matches.", "No hay coincidencias."),

  // The rule question
  theRule: say("The rule", "La regla"),
  noRule: say("No rule was declared for this feature.", "No se declaró ninguna regla para esta función."),
  askVerdict: say("By the rule, what should this have been?", "Según la regla, ¿qué debería haber sido?"),
  askFields: say("By the rule, which field is wrong?", "Según la regla, ¿qué campo está mal?"),
  askWords: say("By the rule, what is wrong?", "Según la regla, ¿qué falla?"),
  askStillHolds: say(
    "By today’s rule, does the answer still hold?",
    "Según la regla de hoy, ¿sigue valiendo la respuesta?",
  ),
  askBetterRule: say("By a better rule, what should this have been?", "Con una regla mejor, ¿qué debería haber sido?"),
  followedTheRule: say("It followed the rule", "Siguió la regla"),
  ruleIsWrong: say("The rule is wrong", "La regla está mal"),
  saveAsCase: say("Save as a case", "Guardar como caso"),
  asModelSaid: say("the model’s", "el del modelo"),
  shouldComeBefore: say("Earlier in the order…", "Antes en el orden…"),
  beforeWhich: say("It should have come before which item?", "¿Antes de qué elemento debería ir?"),
  proseIsWrong: say("The text is wrong…", "El texto está mal…"),
  orLower: say("or lower", "o menos"),
  orHigher: say("or higher", "o más"),
  exactly: say("Only that exact value", "Solo ese valor exacto"),
  makeExact: fill("Make the last exactly {0}", "Dejar el anterior en {0} exacto"),
  askField: fill("What should {0} be?", "¿Cuál debería ser el valor de {0}?"),
  askTags: fill("What should {0} have?", "¿Qué debería tener {0}?"),
  shouldBeEmpty: say("It should be empty", "Debería estar vacío"),
  set: say("Set", "Aplicar"),
  add: say("Add", "Añadir"),
  remove: say("Remove", "Quitar"),
  doneEditing: say("Done", "Listo"),
  row: fill("Row {0}", "Fila {0}"),
  addRow: say("Add a row", "Añadir una fila"),
  moveUp: say("Move up", "Subir"),
  shouldNotCall: say("Should not have called…", "No debió llamar a…"),
  shouldCall: say("Should have called…", "Debió llamar a…"),
  argumentIsWrong: say("An argument was wrong…", "Un argumento estaba mal…"),
  askArguments: fill(
    "What should the arguments of {0} have been? Change only those that matter.",
    "¿Qué argumentos debería haber tenido {0}? Cambia solo los que importan.",
  ),
  types: {
    string: say("text", "texto"),
    integer: say("a whole number, such as 12", "un número entero, como 12"),
    number: say("a number, such as 14.5", "un número con punto decimal, como 14.5"),
    decimal: say("a number, such as 14.50", "un número con punto decimal, como 14.50"),
    boolean: say("yes or no", "sí o no"),
    date: say("a date", "una fecha"),
    any: say("text or a number", "texto o un número"),
  },
  notOfType: fill("That does not fit this field. Type {0}.", "Eso no encaja en este campo. Escribe {0}."),
  mustSay: say("It must say…", "Debe decir…"),
  mustNotSay: say("It must not say…", "No debe decir…"),
  wordsItHas: say("words that the reply has", "palabras que el texto tiene"),
  wordsItLacks: say("words that the reply lacks", "palabras que el texto no tiene"),
  askMustSay: say("What must it say?", "¿Qué debe decir?"),
  askMustNotSay: say("What must it not say?", "¿Qué no debe decir?"),
  wordsLabel: say("Words, with | between alternatives", "Palabras, con | entre alternativas"),
  howToPick: say(
    "Pick the first word and then the last, or type them.",
    "Elige la primera palabra y luego la última, o escríbelas.",
  ),
  needsWords: say("Give at least one word.", "Escribe al menos una palabra."),
  replyLacks: say(
    "The reply does not have those words. Pick whole words from it.",
    "El texto no tiene esas palabras. Elige palabras enteras de él.",
  ),
  replyHas: fill(
    "The reply already says “{0}”. Give words that it lacks.",
    "El texto ya dice «{0}». Escribe palabras que no tenga.",
  ),

  // Notes, pins and groups
  noteLabel: say("What should the next person know?", "¿Qué debería saber la próxima persona?"),
  keepNote: say("Keep the note", "Dejar la nota"),
  noteWaits: say("The note will go with your answer.", "La nota irá con tu respuesta."),
  askShape: say("Agree, and keep it as a case", "Darlo por bueno y conservarlo como caso"),
  aboutPins: say(
    "A pin keeps something that the model got right, so that it stays right. What is it an example of?",
    "Fijar conserva un acierto del modelo, para que siga acertando. ¿De qué es un ejemplo?",
  ),
  ownShape: say("Or give it a name of your own", "O ponle un nombre"),
  pinUnnamed: say("Pin without a name", "Fijar sin nombre"),
  removePin: say("Remove the pin", "Dejar de fijar"),
  askKeptWords: say("Which words must stay as they are?", "¿Qué palabras deben seguir igual?"),
  cannotPinDisagreement: say(
    "A disagreement is a case already. A pin keeps what the model got right.",
    "Un desacuerdo ya es un caso. Fijar conserva un acierto del modelo.",
  ),
  cannotPinUnjudged: say(
    "The model decided nothing about this item, so there is nothing to pin.",
    "El modelo no decidió nada sobre este elemento, así que no hay nada que fijar.",
  ),
  shapes: {
    empty: say(["Empty", "nothing worth showing"], ["Vacío", "nada que merezca mostrarse"]),
    saturated: say(["Saturated", "more good items than room"], ["Saturado", "más elementos buenos que sitio"]),
    "missing field": say(["Missing field", "something usual is absent"], ["Falta un campo", "falta algo habitual"]),
    "buried urgent": say(
      ["Buried urgent", "what matters comes late"],
      ["Urgente enterrado", "lo importante llega al final"],
    ),
    "conflicting priorities": say(
      ["Conflicting priorities", "the rule pulls two ways"],
      ["Prioridades opuestas", "la regla tira en dos sentidos"],
    ),
    "ordinary day": say(["Ordinary day", "nothing special"], ["Día corriente", "nada especial"]),
  },
  reportsWaiting: plural(
    ["1 item has reports waiting", "{0} items have reports waiting"],
    ["1 elemento tiene avisos pendientes", "{0} elementos tienen avisos pendientes"],
  ),
  aboutGroups: say(
    "Choose a group to review only that. A few cases cover a group: defer the rest, and it returns when it grows.",
    "Elige un grupo para revisar solo ese. Bastan unos pocos casos: aplaza el resto y volverá cuando crezca.",
  ),
  itemCount: plural(["1 item", "{0} items"], ["1 elemento", "{0} elementos"]),
  allItems: say("All items", "Todos los elementos"),

  // Saving
  saving: say("Saving…", "Guardando…"),
  savedAgreement: fill("Saved. Agreed: {0}.", "Guardado. De acuerdo: {0}."),
  savedRejection: say(
    "Saved. The report is rejected, and no answer has changed.",
    "Guardado. Se rechazó el aviso, y ninguna respuesta ha cambiado.",
  ),
  savedCase: fill("Saved. Kept as a case: {0}.", "Guardado como caso: {0}."),
  savedDeferral: say("Saved. Deferred, which asserts nothing.", "Guardado. Aplazado, sin opinar."),
  deferredWithChanges: say(
    "Deferred. Your changes are not saved: Undo and then Disagree returns to them.",
    "Aplazado. Tus cambios no están guardados: vuelve a ellos con Deshacer y luego Discrepar.",
  ),
  savedStillHolds: fill("Saved. It still holds: {0}.", "Guardado. Sigue valiendo: {0}."),
  savedGroup: fill(
    "Saved. The group {0} is deferred until it grows.",
    "Guardado. El grupo {0} queda aplazado hasta que crezca.",
  ),
  savedPin: say("Saved. Pinned as a case.", "Guardado. Fijado como caso."),
  savedUnpin: say("Saved. The pin is removed.", "Guardado. Ya no está fijado."),
  savedNote: say("Saved your note.", "Nota guardada."),
  savedUndo: say("Undone.", "Deshecho."),
  savedTakeBack: say("Your answer was taken back.", "Se retiró tu respuesta."),
  savedContested: say(
    "Saved, but another reviewer differs, so it gives no case.",
    "Guardado, pero otro revisor discrepa, así que no crea un caso.",
  ),
  savedOverruled: say(
    "Saved, but a final answer decides this item, so yours gives no case.",
    "Guardado, pero hay una respuesta final sobre este elemento, así que la tuya no crea un caso.",
  ),
  answerStands: say("Your answer stands.", "Tu respuesta se mantiene."),
  answeredElsewhere: say(
    "You have answered that item elsewhere, and that answer stands.",
    "Ya respondiste a ese elemento en otro sitio, y esa respuesta se mantiene.",
  ),
  nothingToUndo: say("Nothing to undo.", "No hay nada que deshacer."),
  notSaved: fill("The server refused “{0}”. {1}", "El servidor rechazó «{0}». {1}"),
  earlierNotSaved: fill(
    "The server refused an answer from your last visit. {0}",
    "El servidor rechazó una respuesta de tu última visita. {0}",
  ),
  itemGone: say("It was deleted after this review began.", "Se eliminó después de empezar esta revisión."),
  unsent: plural(
    ["1 answer has not reached the server.", "{0} answers have not reached the server."],
    ["1 respuesta no ha llegado al servidor.", "{0} respuestas no han llegado al servidor."],
  ),
  kept: say(
    "This browser keeps what is unsent, and goes on trying.",
    "Este navegador guarda lo pendiente y sigue intentándolo.",
  ),
  notKept: say(
    "This browser cannot keep what is unsent. Leave this page open.",
    "Este navegador no puede guardar lo pendiente. No cierres la página.",
  ),
  keptForNewLink: say(
    "Open the new link in this browser to send what is unsent.",
    "Abre el enlace nuevo en este navegador para enviar lo pendiente.",
  ),

  // The summary
  summary: say("Summary", "Resumen"),
  done: say("That is all. Thank you.", "Eso es todo. Gracias."),
  mayClose: say(
    "The server has every answer, so you can close this page.",
    "El servidor tiene todas las respuestas, así que puedes cerrar esta página.",
  ),
  soFar: say("Your review so far", "Tu revisión hasta ahora"),
  itemsLeft: plural(
    ["1 item is unanswered. It can wait.", "{0} items are unanswered. They can wait."],
    ["Queda 1 elemento sin responder. Puede esperar.", "Quedan {0} elementos sin responder. Pueden esperar."],
  ),
  someRefused: say("The server did not take every answer.", "El servidor no aceptó todas las respuestas."),
  someUnsaved: say(
    "Some of your changes are not saved, and closing this page drops them.",
    "Algunos cambios no están guardados, y se perderán si cierras esta página.",
  ),
  almostDone: say("Almost done", "Ya casi está"),
  nothingHere: say("Nothing to review", "Nada que revisar"),
  nothingNew: say("Nothing new to review", "Nada nuevo que revisar"),
  nothingToAsk: say(
    "No recent decision needs you. Come back later.",
    "Ninguna decisión reciente te necesita. Vuelve más tarde.",
  ),
  butTheseNeedYou: say("But these need you.", "Pero esto sí te necesita."),
  needs: {
    contested: plural(
      ["1 item on which reviewers differ", "{0} items on which reviewers differ"],
      ["1 elemento en el que los revisores discrepan", "{0} elementos en los que discrepan"],
    ),
    rule_changed: plural(
      ["1 case was judged under an older rule", "{0} cases were judged under an older rule"],
      ["1 caso se juzgó con una regla anterior", "{0} casos se juzgaron con una regla anterior"],
    ),
  },
  listIsEmpty: say("This list is empty.", "Esta lista está vacía."),
  yourCorrections: say("Your corrections", "Tus correcciones"),
  carryOn: say("Carry on", "Continuar"),
  reviewMore: say("Review more", "Revisar más"),
  unreviewable: plural(
    ["1 decision failed or had no usable output", "{0} decisions failed or had no usable output"],
    ["1 decisión falló o no dio un resultado válido", "{0} decisiones fallaron o no dieron un resultado válido"],
  ),

  // Interruptions
  loading: say("Loading…", "Cargando…"),
  listRefused: say("That cannot be shown", "No se puede mostrar"),
  unreachable: say(
    ["The server did not answer", "Check your connection, and try again."],
    ["El servidor no responde", "Comprueba tu conexión y vuelve a intentarlo."],
  ),
  deadLinks: {
    link_expired: say("This link has expired", "Este enlace ha caducado"),
    unauthorized: say("This link no longer works", "Este enlace ya no funciona"),
    no_link: say("This link is incomplete", "Este enlace está incompleto"),
  } as Record<string, string>,
  askForLink: say(
    "Ask whoever sent it for a new one. The answers that reached the server stay.",
    "Pide uno nuevo a quien te lo envió. Las respuestas que llegaron al servidor se conservan.",
  ),
  theyRun: say("They make one with:", "Se crea con:"),

  // The help
  helpTitle: say("Did the model follow its rule?", "¿Siguió el modelo su regla?"),
  useKeys: say("Keyboard shortcuts", "Atajos de teclado"),
  meanings: say(
    [
      ["Agree", "The model followed the rule, even if you would have chosen otherwise."],
      ["Disagree", "Say what it should have been. That becomes a case, which later versions are tested on."],
      ["Defer", "You are not sure, or have no time. Like Enter and leaving, it gives no opinion."],
      ["Pin", "Keep something that the model got right as a case too."],
      ["Report", "Someone disagreed in the product. It becomes a case only if you confirm it."],
    ],
    [
      ["De acuerdo", "El modelo siguió la regla, aunque tú hubieras elegido otra cosa."],
      [
        "Discrepar",
        "Indica qué debería haber sido. Se convierte en un caso, con el que se prueban las versiones futuras.",
      ],
      ["Aplazar", "No lo sabes o no tienes tiempo. Como Intro o salir, no da ninguna opinión."],
      ["Fijar", "Conserva también como caso un acierto del modelo."],
      ["Aviso", "Alguien discrepó en el producto. Solo se convierte en caso si lo confirmas."],
    ],
  ),
};
