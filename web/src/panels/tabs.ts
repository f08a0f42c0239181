// The tabs under the editor.
import { find } from "../dom";

const NAMES = ["params", "input", "cell"] as const;
type Name = (typeof NAMES)[number];

export class Tabs {
  current: Name = "params";
  onShow = () => {};

  constructor() {
    NAMES.forEach((name, index) => {
      const tab = find(`${name}-tab`);
      tab.onclick = () => this.show(name);
      tab.onkeydown = ({ key }) => {
        const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
        const next = by && NAMES.at((index + by) % NAMES.length);
        if (!next) return;
        this.show(next);
        find(`${next}-tab`).focus();
      };
    });
  }

  show(chosen: Name) {
    this.current = chosen;
    for (const name of NAMES) {
      Object.assign(find(`${name}-tab`), {
        ariaSelected: String(name === chosen),
        tabIndex: name === chosen ? 0 : -1,
      });
      find(`${name}-panel`).hidden = name !== chosen;
    }
    this.onShow();
  }
}
