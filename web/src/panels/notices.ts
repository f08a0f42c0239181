// Short messages at the foot of the page. An error stays until it is dismissed.
import { find, make, prose } from "../dom";

const SHOWN_FOR = 9000;
const MOST_NOTICES = 3;

type Options = { isError?: boolean; action?: { label: string; run(): void } };

export function notify(text: string, { isError = false, action }: Options = {}) {
  const list = find("notices");
  const words = make("p", {}, ...prose(text.replace(/^(error|warning): /, "").replaceAll(" = hint: ", "")));
  const notice = make("div", { className: "notice", role: isError ? "alert" : "status" }, words);
  const button = (label: string, run?: () => void) => {
    const onclick = () => {
      notice.remove();
      run?.();
    };
    return make("button", { onclick, className: run ? "action" : "" }, label);
  };
  if (action) notice.append(button(action.label, action.run));
  notice.append(button("Dismiss"));
  for (const earlier of [...list.children]) if (earlier.textContent === notice.textContent) earlier.remove();
  if (list.childElementCount >= MOST_NOTICES) list.firstElementChild?.remove();
  list.append(notice);
  if (!isError) setTimeout(() => notice.contains(document.activeElement) || notice.remove(), SHOWN_FOR);
}
