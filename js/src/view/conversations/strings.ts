/** The words of the list of conversations. The translations are model-translated. */

import type { ViewContext } from "../context.ts";

const english = {
  empty: "Your conversations will be listed here.",
  failed: "Your conversations could not be loaded.",
  rename: "Rename {title}",
  title: "Title",
  save: "Save",
  remove: "Delete {title}",
  askRemove: "Delete “{title}” and its files for good?",
  confirm: "Delete",
  removeAll: "Delete all",
  askRemoveAll: "Delete all your conversations and files for good?",
  removed: "Deleted",
};

export type Strings = typeof english;

const translations: Record<string, Strings> = {
  de: {
    empty: "Ihre Unterhaltungen erscheinen hier.",
    failed: "Ihre Unterhaltungen konnten nicht geladen werden.",
    rename: "{title} umbenennen",
    title: "Titel",
    save: "Speichern",
    remove: "{title} löschen",
    askRemove: "„{title}“ samt Dateien endgültig löschen?",
    confirm: "Löschen",
    removeAll: "Alle löschen",
    askRemoveAll: "Alle Unterhaltungen und Dateien endgültig löschen?",
    removed: "Gelöscht",
  },
  fr: {
    empty: "Vos conversations apparaîtront ici.",
    failed: "Impossible de charger vos conversations.",
    rename: "Renommer {title}",
    title: "Titre",
    save: "Enregistrer",
    remove: "Supprimer {title}",
    askRemove: "Supprimer définitivement « {title} » et ses fichiers ?",
    confirm: "Supprimer",
    removeAll: "Tout supprimer",
    askRemoveAll: "Supprimer définitivement toutes vos conversations et vos fichiers ?",
    removed: "Supprimé",
  },
  es: {
    empty: "Tus conversaciones aparecerán aquí.",
    failed: "No se pudieron cargar tus conversaciones.",
    rename: "Cambiar el nombre de {title}",
    title: "Título",
    save: "Guardar",
    remove: "Eliminar {title}",
    askRemove: "¿Eliminar «{title}» y sus archivos para siempre?",
    confirm: "Eliminar",
    removeAll: "Eliminar todas",
    askRemoveAll: "¿Eliminar todas tus conversaciones y archivos para siempre?",
    removed: "Eliminado",
  },
  ja: {
    empty: "会話はここに表示されます。",
    failed: "会話を読み込めませんでした。",
    rename: "{title} の名前を変更",
    title: "タイトル",
    save: "保存",
    remove: "{title} を削除",
    askRemove: "「{title}」とそのファイルを完全に削除しますか？",
    confirm: "削除",
    removeAll: "すべて削除",
    askRemoveAll: "すべての会話とファイルを完全に削除しますか？",
    removed: "削除しました",
  },
  ar: {
    empty: "ستظهر محادثاتك هنا.",
    failed: "تعذّر تحميل محادثاتك.",
    rename: "إعادة تسمية {title}",
    title: "العنوان",
    save: "حفظ",
    remove: "حذف {title}",
    askRemove: "هل تريد حذف «{title}» وملفاتها نهائيًا؟",
    confirm: "حذف",
    removeAll: "حذف الكل",
    askRemoveAll: "هل تريد حذف كل محادثاتك وملفاتك نهائيًا؟",
    removed: "تم الحذف",
  },
};

export const stringsOf = (view: ViewContext): Strings =>
  view.wording.strings("conversations", english, translations);
