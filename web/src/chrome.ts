// What belongs to the page and to no project: icons, the theme, dialogs and the keys that work anywhere.
import {
  ArrowLeftToLine,
  ChevronLeft,
  ChevronRight,
  createIcons,
  Dices,
  Download,
  Keyboard,
  LayoutGrid,
  Link,
  Maximize,
  Minus,
  MousePointerClick,
  Pause,
  Play,
  Plus,
  SunMoon,
  Undo2,
  X,
} from "lucide";
import { find } from "./dom";

/** `keys` are for when no text is being typed. */
export function dress(keys: Record<string, () => void>) {
  createIcons({
    icons: {
      ArrowLeftToLine,
      ChevronLeft,
      ChevronRight,
      Dices,
      Download,
      Keyboard,
      LayoutGrid,
      Link,
      Maximize,
      Minus,
      MousePointerClick,
      Pause,
      Play,
      Plus,
      SunMoon,
      Undo2,
      X,
    },
  });
  offerThemes();
  find("open-keys").onclick = () => find<HTMLDialogElement>("keys").showModal();
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.addEventListener("mousedown", ({ target }) => target === dialog && dialog.close());
  }
  addEventListener("keydown", (event) => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    const isIn = (selector: string) => target instanceof Element && target.closest(selector);
    const isTaken =
      isIn("dialog, .cm-editor, textarea, select, input:not([type=radio], [type=range], [type=checkbox])") ||
      (key === " " && isIn("button, input, a"));
    // Control and Alt at once are AltGr, with which some keyboards type `[` and `]`.
    const act = metaKey || ctrlKey !== altKey ? keys[`Mod-${key}`] : !isTaken && keys[key];
    if (!act) return;
    event.preventDefault();
    act();
  });
}

/** The theme is the system's until the button is pressed. */
function offerThemes() {
  const { dataset } = document.documentElement;
  const remember = (use: (storage: Storage) => void) => {
    try {
      use(localStorage);
    } catch {
      // Where storage is forbidden, the choice lasts until the page is closed.
    }
  };
  remember((storage) => {
    dataset.theme = storage.getItem("cellrule-theme") ?? "";
  });
  find("theme").onclick = () => {
    const isDark = dataset.theme
      ? dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    const theme = isDark ? "light" : "dark";
    dataset.theme = theme;
    remember((storage) => storage.setItem("cellrule-theme", theme));
  };
}
