/** The words for editing, versions and feedback. The translations are model-translated. */

import type { ViewContext } from "../context.ts";

const english = {
  edit: "Version {shown} of {count}",
  editPrevious: "Previous version",
  editNext: "Next version",
  answer: "Answer {shown} of {count}",
  answerPrevious: "Previous answer",
  answerNext: "Next answer",
  save: "Save and send",
  up: "What did you like? (optional)",
  down: "What went wrong? (optional)",
  comment: "Send feedback",
  skip: "Skip",
  thanks: "Thank you for the feedback",
};

export type Strings = typeof english;

const translations: Record<string, Strings> = {
  de: {
    edit: "Version {shown} von {count}",
    editPrevious: "Vorherige Version",
    editNext: "Nächste Version",
    answer: "Antwort {shown} von {count}",
    answerPrevious: "Vorherige Antwort",
    answerNext: "Nächste Antwort",
    save: "Speichern und senden",
    up: "Was hat Ihnen gefallen? (optional)",
    down: "Was war nicht gut? (optional)",
    comment: "Feedback senden",
    skip: "Überspringen",
    thanks: "Danke für Ihr Feedback",
  },
  fr: {
    edit: "Version {shown} sur {count}",
    editPrevious: "Version précédente",
    editNext: "Version suivante",
    answer: "Réponse {shown} sur {count}",
    answerPrevious: "Réponse précédente",
    answerNext: "Réponse suivante",
    save: "Enregistrer et envoyer",
    up: "Qu’avez-vous apprécié ? (facultatif)",
    down: "Qu’est-ce qui n’allait pas ? (facultatif)",
    comment: "Envoyer l’avis",
    skip: "Ignorer",
    thanks: "Merci pour votre avis",
  },
  es: {
    edit: "Versión {shown} de {count}",
    editPrevious: "Versión anterior",
    editNext: "Versión siguiente",
    answer: "Respuesta {shown} de {count}",
    answerPrevious: "Respuesta anterior",
    answerNext: "Respuesta siguiente",
    save: "Guardar y enviar",
    up: "¿Qué te ha gustado? (opcional)",
    down: "¿Qué ha fallado? (opcional)",
    comment: "Enviar opinión",
    skip: "Omitir",
    thanks: "Gracias por tu opinión",
  },
  ja: {
    edit: "バージョン {shown}/{count}",
    editPrevious: "前のバージョン",
    editNext: "次のバージョン",
    answer: "回答 {shown}/{count}",
    answerPrevious: "前の回答",
    answerNext: "次の回答",
    save: "保存して送信",
    up: "良かった点は？（任意）",
    down: "問題点は？（任意）",
    comment: "フィードバックを送信",
    skip: "スキップ",
    thanks: "ご意見ありがとうございます",
  },
  ar: {
    edit: "النسخة {shown} من {count}",
    editPrevious: "النسخة السابقة",
    editNext: "النسخة التالية",
    answer: "الإجابة {shown} من {count}",
    answerPrevious: "الإجابة السابقة",
    answerNext: "الإجابة التالية",
    save: "حفظ وإرسال",
    up: "ما الذي أعجبك؟ (اختياري)",
    down: "ما المشكلة؟ (اختياري)",
    comment: "إرسال الملاحظات",
    skip: "تخطٍّ",
    thanks: "شكرًا على ملاحظاتك",
  },
};

export const stringsOf = (view: ViewContext): Strings =>
  view.wording.strings("editing", english, translations);
