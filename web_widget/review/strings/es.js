/** The review's words in Spanish. */

/** @type {typeof import("./en.js").ENGLISH} */
export const SPANISH = {
  language: "es",
  otherLanguage: "en",
  otherLanguageName: "English",
  quoted: (words) => `«${words}»`,
  or: " o ",

  // The frame
  reviewingAs: (name) => `Revisas como ${name}`,
  items: "Lista",
  reports: "Avisos",
  help: "Ayuda",
  progress: "Progreso",
  doneOf: (count, total) => `${count} de ${total}`,
  openList: "Por revisar",
  deferredList: "Aplazados",
  contestedList: "En disputa",
  outcomes: {
    open: "sin responder",
    unsaved: "sin guardar",
    agreed: "de acuerdo",
    disagreed: "en desacuerdo",
    deferred: "para después",
  },

  // Why an item is asked about
  reportedBy: (count) => (count === 1 ? "1 aviso" : `${count} avisos`),
  reportedSince: "Con avisos posteriores a la respuesta",
  reasons: {
    reported: "Con avisos",
    acted_otherwise: "Alguien hizo otra cosa",
    shown: "Mostrado en el producto",
    near_line: "Oculto, pero por poco",
    spot_check: "Comprobación al azar",
    contested: "Los revisores discrepan",
    flagged: "Alguien lo marcó",
    versions_differ: "Otra versión decide otra cosa",
    unsure: "El modelo dudaba",
    reads_like_other: "Se parece a otro veredicto",
    like_disagreements: "Se parece a errores anteriores",
    often_wrong: "Este veredicto suele fallar",
  },

  // The item
  currentItem: "El elemento actual",
  modelDecided: "El modelo decidió",
  modelWrote: "El modelo escribió",
  unjudged: "Sin veredicto",
  included: "Incluido",
  omitted: "Omitido",
  noValue: "vacío",
  hidden: "oculto a los usuarios",
  rankOf: (count, total) => `número ${count} de ${total}`,
  scale: (lowest, highest) => `en una escala de ${lowest} a ${highest}`,
  confidence: (value) => `confianza ${value}`,
  score: (value) => `puntuación ${value}`,
  selection: "La selección del modelo",
  context: "Contexto que tenía el modelo",
  showTheRest: "Mostrar el resto",
  openSource: "Abrir el origen ↗",
  itemOfDecision: (item, decision) => `Elemento ${item} de la decisión ${decision}`,
  viewersSay: (count) => (count === 1 ? "1 persona dice" : `${count} personas dicen`),
  confirmThis: "Confirmar este",
  someoneActed: "En el producto",
  treatedAs: (verdict) => `Alguien lo trató como «${verdict}». Es una pista, no una respuesta.`,
  yourAnswer: "Tu respuesta",
  yourNote: "Tu nota",
  pinnedAs: (shape) => `Fijado como «${shape}»`,
  claims: {
    verdict: (verdict) => `debería ser ${verdict}`,
    at_most: (verdict) => `debería ser como mucho ${verdict}`,
    at_least: (verdict) => `debería ser al menos ${verdict}`,
    include: "debería incluirse",
    omit: "debería omitirse",
    before: (title) => `debería ir antes de «${title}»`,
    field: (name, value) => `el campo ${name} debería ser ${value}`,
    has: (name, value) => `la lista ${name} debería tener ${value}`,
    has_not: (name, value) => `la lista ${name} no debería tener ${value}`,
    must: (phrases) => `debe decir ${phrases}`,
    must_not: (phrases) => `no debe decir ${phrases}`,
    note: "algo está mal",
  },
  verdictWasRight: (verdict) => `«${verdict}» era correcto`,
  modelWasRight: "el modelo acertó",
  ruleAtFault: "el fallo es de la regla",

  // The buttons
  agree: "De acuerdo",
  disagree: "Discrepar",
  defer: "Aplazar",
  confirmReport: "Confirmar aviso",
  rejectReport: "Rechazar aviso",
  seeTheRule: "Ver la regla",
  sayWhat: "indica lo correcto",
  answerOtherwise: "o responder otra cosa",
  assertsNothing: "no afirma nada",
  undo: "Deshacer",
  note: "Nota",
  pin: "Fijar",
  takeBack: "Retirar",
  previous: "Anterior",
  next: "Siguiente",
  deferTheRest: "Aplazar el resto",
  deferGroup: "Aplazar este grupo",
  finish: "Terminar",
  lookBack: "Volver a mirar",
  back: "Atrás",
  tryAgain: "Reintentar",
  search: "Buscar",
  noMatch: "No hay coincidencias.",

  // The rule question
  theRule: "La regla",
  noRule: "No se declaró ninguna regla para esta función.",
  askVerdict: "Según la regla, ¿qué debería haber sido?",
  askFields: "Según la regla, ¿qué campo está mal?",
  askWords: "Según la regla, ¿qué falla en el texto?",
  askBetterRule: "Con una regla mejor, ¿qué debería haber sido?",
  followedTheRule: "Siguió la regla",
  ruleIsWrong: "La regla está mal",
  saveAsCase: "Guardar como caso",
  asModelSaid: "el del modelo",
  asReported: "según el aviso",
  shouldInclude: "Incluido",
  shouldOmit: "Omitido",
  shouldComeBefore: "Antes en el orden…",
  beforeWhich: "¿Antes de qué elemento debería ir?",
  proseIsWrong: "El texto está mal…",
  orLower: "o menos",
  orHigher: "o más",
  exactly: "Solo ese valor exacto",
  makeExact: (verdict) => `Dejar el anterior en ${verdict} exacto`,
  askField: (name) => `¿Cuál debería ser el valor de ${name}?`,
  askTags: (name) => `¿Qué debería tener ${name}?`,
  shouldBeEmpty: "Debería estar vacío",
  set: "Aplicar",
  add: "Añadir",
  remove: "Quitar",
  doneEditing: "Listo",
  types: {
    string: "texto",
    integer: "un número entero, como 12",
    number: "un número con punto decimal, como 14.5",
    decimal: "un número con punto decimal, como 14.50",
    boolean: "sí o no",
    date: "una fecha, como 2026-12-24",
    json: "un valor en JSON",
    any: "texto o un número",
  },
  notOfType: (expected) => `Eso no encaja en este campo. Escribe ${expected}.`,
  mustSay: "Debe decir…",
  mustNotSay: "No debe decir…",
  wordsItHas: "palabras que el texto tiene",
  wordsItLacks: "palabras que el texto no tiene",
  askMustSay: "¿Qué debe decir?",
  askMustNotSay: "¿Qué no debe decir?",
  wordsLabel: "Palabras, con | entre alternativas",
  howToPick: "Elige la primera palabra y luego la última, o escríbelas.",
  needsWords: "Escribe al menos una palabra.",
  replyLacks: "El texto no tiene esas palabras. Elige palabras enteras de él.",
  replyHas: (phrase) => `El texto ya dice «${phrase}». Escribe palabras que no tenga.`,

  // Notes, pins and groups
  noteLabel: "¿Qué debería saber la próxima persona?",
  keepNote: "Dejar la nota",
  noteWaits: "La nota irá con tu respuesta.",
  askShape: "Darlo por bueno y conservarlo como caso",
  aboutPins: "Fijar conserva un acierto del modelo, para que siga acertando. ¿De qué es un ejemplo?",
  ownShape: "O ponle un nombre",
  needsName: "Escribe primero un nombre.",
  pinUnnamed: "Fijar sin nombre",
  removePin: "Dejar de fijar",
  askKeptWords: "¿Qué palabras deben seguir igual?",
  cannotPinDisagreement: "Un desacuerdo ya es un caso. Fijar conserva un acierto del modelo.",
  cannotPinUnjudged: "El modelo no decidió nada sobre este elemento, así que no hay nada que fijar.",
  shapes: {
    empty: ["Vacío", "nada que merezca mostrarse"],
    saturated: ["Saturado", "más elementos buenos que sitio"],
    "missing field": ["Falta un campo", "falta algo habitual"],
    "buried urgent": ["Urgente enterrado", "lo importante llega al final"],
    "conflicting priorities": ["Prioridades opuestas", "la regla tira en dos sentidos"],
    "ordinary day": ["Día corriente", "nada especial"],
  },
  reportsWaiting: (count) =>
    count === 1
      ? "1 elemento tiene avisos pendientes"
      : `${count} elementos tienen avisos pendientes`,
  aboutGroups:
    "Elige un grupo para revisar solo ese. Bastan unos pocos casos: aplaza el resto y volverá cuando crezca.",
  itemCount: (count) => (count === 1 ? "1 elemento" : `${count} elementos`),
  allItems: "Todos los elementos",

  // Saving
  saving: "Guardando…",
  savedAgreement: (claim) => `Guardado. De acuerdo: ${claim}.`,
  savedRejection: (claim) => `Guardado. Aviso rechazado: ${claim}.`,
  savedCase: (claim) => `Guardado como caso: ${claim}.`,
  savedDeferral: "Guardado. Aplazado, sin afirmar nada.",
  savedGroup: (direction) => `Guardado. El grupo ${direction} queda aplazado hasta que crezca.`,
  savedPin: "Guardado. Fijado como caso.",
  savedUnpin: "Guardado. Ya no está fijado.",
  savedNote: "Nota guardada.",
  savedUndo: "Deshecho.",
  savedTakeBack: "Se retiró tu respuesta.",
  savedContested: "Guardado, pero otro revisor discrepa, así que no crea un caso.",
  savedOverruled: "Guardado, pero hay una decisión final sobre este elemento, así que no crea un caso.",
  answerStands: "Tu respuesta se mantiene.",
  nothingToUndo: "No hay nada que deshacer.",
  notSaved: (title, cause) => `El servidor rechazó «${title}». ${cause}`,
  earlierNotSaved: (cause) => `El servidor rechazó una respuesta de tu última visita. ${cause}`,
  itemGone: "Se eliminó después de empezar esta revisión.",
  waitingKept: (count) =>
    count === 1
      ? "1 respuesta no ha llegado al servidor. Este navegador la conserva y sigue intentándolo."
      : `${count} respuestas no han llegado al servidor. Este navegador las conserva y sigue intentándolo.`,
  waitingNotKept: (count) =>
    count === 1
      ? "1 respuesta no ha llegado al servidor, y este navegador no puede conservarla. No cierres la página."
      : `${count} respuestas no han llegado al servidor, y este navegador no puede conservarlas. No cierres la página.`,

  // The summary
  summary: "Resumen",
  done: "Eso es todo. Gracias.",
  mayClose: "El servidor tiene todas las respuestas, así que puedes cerrar esta página.",
  soFar: "Tu revisión hasta ahora",
  itemsLeft: (count) =>
    count === 1
      ? "Queda 1 elemento sin responder. Dejarlo no afirma nada."
      : `Quedan ${count} elementos sin responder. Dejarlos no afirma nada.`,
  someRefused: "El servidor no aceptó todas las respuestas.",
  almostDone: "Ya casi está",
  stillSending: (count) =>
    count === 1
      ? "1 respuesta sigue en camino, y no se cuenta abajo."
      : `${count} respuestas siguen en camino, y no se cuentan abajo.`,
  nothingHere: "Nada que revisar",
  nothingToAsk: "Ninguna decisión reciente te necesita. Vuelve más tarde.",
  listIsEmpty: "Esta lista está vacía.",
  yourCorrections: "Tus correcciones",
  pinnedCount: (count) => (count === 1 ? "Has fijado 1 elemento." : `Has fijado ${count} elementos.`),
  carryOn: "Continuar",
  reviewMore: "Revisar más",
  lookAgain: "Buscar más",
  seeDeferred: "Elementos aplazados",
  seeContested: "Elementos en disputa",
  unreviewable: (count) =>
    count === 1
      ? "1 decisión falló o no dio un resultado válido"
      : `${count} decisiones fallaron o no dieron un resultado válido`,

  // Interruptions
  loading: "Cargando…",
  unreachable: ["El servidor no responde", "Comprueba tu conexión y vuelve a intentarlo."],
  deadLinks: {
    link_expired: [
      "Este enlace ha caducado",
      "Pide uno nuevo a quien te lo envió. Las respuestas que llegaron al servidor se conservan.",
    ],
    unauthorized: [
      "Este enlace ya no funciona",
      "Se revocó, o es de otro servidor. Pide uno nuevo a quien te lo envió.",
    ],
    no_link: [
      "Este enlace está incompleto",
      "Abre el enlace entero, con todo lo que sigue a #, o pide uno nuevo a quien te lo envió.",
    ],
  },
  keptForNewLink: (count) =>
    count === 1
      ? "1 respuesta no ha llegado al servidor. Abre el enlace nuevo en este navegador para enviarla."
      : `${count} respuestas no han llegado al servidor. Abre el enlace nuevo en este navegador para enviarlas.`,
  theyRun: "Se crea con:",

  // The help
  helpTitle: "¿Siguió el modelo su regla?",
  useKeys: "Atajos de teclado",
  meanings: [
    ["De acuerdo", "El modelo siguió la regla, aunque tú hubieras elegido otra cosa."],
    [
      "Discrepar",
      "Indica qué debería haber sido. Se convierte en un caso, con el que se prueban las versiones futuras.",
    ],
    ["Aplazar", "No lo sabes o no tienes tiempo. Como Intro o salir, no afirma nada."],
    ["Aviso", "Alguien discrepó en el producto. Solo se convierte en caso si lo confirmas."],
    ["Fijar", "Conserva también como caso un acierto del modelo."],
  ],
};
