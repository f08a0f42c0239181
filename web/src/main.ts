// Makes the parts of the page, and says what each does when another changes.
import { dress } from "./chrome";
import { find, say } from "./dom";
import { Editor } from "./editor/editor";
import { compiled, Engine } from "./engine/engine";
import { Explanation } from "./panels/explanation";
import { Gallery } from "./panels/gallery";
import { Input } from "./panels/input";
import { notify } from "./panels/notices";
import { Params } from "./panels/params";
import { Plot } from "./panels/plot";
import { Reports } from "./panels/reports";
import { offerSharing } from "./panels/sharing";
import { Tabs } from "./panels/tabs";
import { BLANK, withCells } from "./work/project";
import { Work } from "./work/work";
import { Legend } from "./world/legend";
import { Player, SPEEDS } from "./world/player";
import { Stage } from "./world/stage";
import { Transport } from "./world/transport";

/** For questions that are soon answered. The world and the reports each have a worker of their own. */
const desk = new Engine();
const work = new Work(desk);
const editor = new Editor(desk);
const stage = new Stage();
const player = new Player(() => stage.camera.view());
const transport = new Transport(player);
const legend = new Legend();
const tabs = new Tabs();
const params = new Params(work);
const input = new Input(work, desk);
const explanation = new Explanation(player);
const reports = new Reports(work);
const plot = new Plot();
const gallery = new Gallery();
const name = find<HTMLInputElement>("name");

work.onOpen = ({ project, step = 0, speed }) => {
  name.value = project.name;
  editor.open(project.rules);
  input.show();
  for (const part of [player, stage, legend, params, reports]) part.clear();
  explanation.choose(undefined);
  tabs.show(project.input.length ? "input" : "params");
  player.speed = SPEEDS.find((it) => it === speed) ?? (project.input.length ? 5 : 30);
  // A link to some step shows that step.
  player.play(step === 0 && !matchMedia("(prefers-reduced-motion: reduce)").matches);
  player.goTo(step);
  work.onEdit();
};

work.onEdit = () => {
  document.title = `${work.project.name} · ca playground`;
  find("undo-stroke").hidden = work.project.strokes.length === 0;
  params.showSettings();
  reports.outdate();
  player.open(work.project);
};

player.onDescription = (description, isLatest) => {
  params.show(description);
  say(find("warnings"), description.warnings.join("\n\n"));
  if (!description.isContinued) plot.start(description.measures);
  if (isLatest) reports.runSoon();
};

player.onScene = (scene) => {
  if (!player.description) return;
  stage.show(scene, player.description);
  legend.show(player.description, scene.value);
  plot.add(scene.value.samples);
};

player.onChange = () => {
  transport.show();
  if (tabs.current === "cell") explanation.update();
};

stage.onMove = () => player.refresh();
stage.onPick = (cell) => {
  player.play(false);
  explanation.choose(cell);
  tabs.show("cell");
};
stage.onPaint = (cells, isNewStroke) => {
  if (legend.brush === undefined) return;
  player.stepBy(0);
  work.edit({ strokes: withCells(work.project, player.step, legend.brush, cells, isNewStroke) });
};
legend.onChoose = () => {
  stage.isPainting = legend.brush !== undefined;
};

editor.onEdit = (rules) => work.edit({ rules });
editor.onAnalysis = ({ examples }) => examples && input.offer(examples);
input.onReplace = () => {
  tabs.show("input");
  player.goTo(0);
  stage.fit();
};
tabs.onShow = player.onChange;
name.onchange = () => work.edit({ name: name.value.trim() || BLANK.name });
find("undo-stroke").onclick = () => work.edit({ strokes: work.project.strokes.slice(0, -1) });
offerSharing(work, player);

const click = (id: string) => () => find(id).click();
dress({
  " ": click("play"),
  ".": click("forward"),
  ",": click("back"),
  r: click("restart"),
  "]": () => transport.shiftSpeed(1),
  "[": () => transport.shiftSpeed(-1),
  "+": click("zoom-in"),
  "=": click("zoom-in"),
  "-": click("zoom-out"),
  f: click("fit"),
  g: () => gallery.open(),
  "?": click("open-keys"),
  "Mod-Enter": () => reports.run(),
  "Mod-s": click("download-rule"),
});

compiled.then(
  () => work.visit(),
  (error) =>
    notify(`The engine did not load. It needs a browser with wasm and SIMD. (${error})`, { isError: true }),
);
