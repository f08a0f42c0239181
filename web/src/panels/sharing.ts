// The Share button and the Download menu.
import { find, make } from "../dom";
import { messageOf, Stopped } from "../engine/engine";
import type { Export } from "../engine/protocol";
import { pack } from "../work/link";
import type { Work } from "../work/work";
import type { Player } from "../world/player";
import { notify } from "./notices";

const GIF_FRAMES = 100;
/** A GIF's frames a second, which it makes up for with more steps in each. */
const GIF_RATE = 30;

export function offerSharing(work: Work, player: Player) {
  const field = find<HTMLInputElement>("link");
  const copy = find("copy-link");
  on("share", async () => {
    const packed = await pack({ project: work.project, step: player.step, speed: player.speed });
    field.value = new URL(`#link=${packed}`, location.href).href;
    copy.textContent = "Copy";
    find<HTMLDialogElement>("sharing").showModal();
    field.select();
  });
  on("copy-link", async () => {
    field.select();
    // Only a secure page has the clipboard.
    if (!isSecureContext) throw new Error("The link is selected: copy it as you would any text.");
    await navigator.clipboard.writeText(field.value);
    copy.textContent = "Copied";
  });

  const world = async (format: Export, ending: string) => {
    const name = `${work.project.name}-${player.step}.${ending}`;
    const { value, bytes } = await player.export(format);
    download(name, bytes);
    if (value.warning) notify(value.warning);
  };
  const every = () => Math.ceil(player.speed / GIF_RATE);
  on("download-rule", async () => download(`${work.project.name}.rules`, work.project.rules));
  on("download-png", () => world("png", "png"));
  on("download-gif", () => world({ gif: { steps: GIF_FRAMES * every(), every: every() } }, "gif"));
  on("download-rle", () => world("rle", "rle"));
  on("download-save", () => world("save", "json"));
}

function on(id: string, act: () => Promise<void>) {
  find(id).onclick = () => {
    find("downloads").hidePopover();
    act().catch((error) => error instanceof Stopped || notify(messageOf(error), { isError: true }));
  };
}

function download(name: string, contents: BlobPart) {
  const href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
