// Keeps a worker's world at the project and the step that are wanted, one request at a time.
import { type Answer, Ended, Engine, messageOf, Stopped } from "../engine/engine";
import type { Description, Export, Scene, View } from "../engine/protocol";
import { type Cell, type Project, request } from "../work/project";

/** In steps a second. */
export const SPEEDS = [1, 2, 5, 10, 20, 30, 60, 300, 1_500, 6_000, 30_000, 300_000];
/** In milliseconds: how long the worker steps before it shows a scene, in play and on the way to a step. */
const PLAYING_PATIENCE = 12;
const SEEKING_PATIENCE = 200;
/** After this long, a request is shown to be in progress, and an edit no longer waits for it. */
const LONG_WAIT = 700;

export class Player {
  /** `isLatest` says that it is of the project that was last given, which has not opened before. */
  onDescription = (_: Description, _isLatest: boolean) => {};
  onScene = (_: Answer<Scene>) => {};
  /** Called when anything else that can be read here has changed. */
  onChange = () => {};

  description: Description | undefined;
  isPlaying = false;
  speed = 30;
  /** The step that is shown. */
  step = 0;
  /** Why the latest project has no world. */
  problem: string | undefined;
  /** Why the world goes no further. */
  failure: string | undefined;
  /** Whether something has taken long enough to offer to stop it. */
  isSlow = false;

  #engine = new Engine();
  /** The project to open next, and the last that opened. */
  #next: Project | undefined;
  #good: Project | undefined;
  /** Whether the worker holds the good project, and the last step that it has shown of it. */
  #isOpen = false;
  #reached = 0;
  #wanted = 0;
  /** Whether that is just the next frame's step, which need not be reached. */
  #isFrame = false;
  #needsScene = false;
  #isPumping = false;
  #isStopping = false;
  #askedAt = 0;
  #wantedAt = 0;
  /** The steps that are due in play, and when that was worked out. */
  #due = 0;
  #time = 0;

  constructor(private readonly view: () => View) {
    requestAnimationFrame(this.#tick);
  }

  get wanted(): number {
    return this.#wanted;
  }

  /** Drops the world, for a project that has nothing to do with it. */
  clear() {
    if (this.#engine.isBusy) this.#engine.stop();
    this.description = this.#good = this.problem = undefined;
    this.step = 0;
  }

  /** Takes up a project at the same step. If it has no world, the last good one stays. */
  open(project: Project) {
    this.#next = project;
    this.#isStopping = false;
    this.#pump();
  }

  goTo(step: number) {
    this.#wanted = Math.min(Math.max(step, this.description?.firstStep ?? 0), Number.MAX_SAFE_INTEGER);
    this.#isFrame = false;
    this.#wantedAt = performance.now();
    this.refresh();
  }

  stepBy(steps: number) {
    const from = this.isPlaying || this.failure || this.isSlow ? this.step : this.#wanted;
    this.isPlaying = false;
    this.goTo(from + steps);
  }

  play(isPlaying: boolean) {
    this.isPlaying = isPlaying;
    this.#due = 0;
    if (!isPlaying && !this.#isFrame) this.goTo(this.step);
    this.onChange();
  }

  /** Asks for the scene again, as the view has changed. */
  refresh() {
    this.#needsScene = true;
    this.#pump();
  }

  /** Ends whatever is in progress, and goes back to the last world that was shown. */
  stop() {
    this.#isStopping = true;
    this.isPlaying = false;
    this.goTo(this.#reached);
  }

  explain(cell: Cell) {
    return this.#aside(() => this.#engine.ask("explain", { cell }));
  }

  export(format: Export) {
    return this.#aside(() => this.#engine.ask("export", { format }));
  }

  /** A request that leaves the world as it is, unless it ends the worker. */
  async #aside<T>(ask: () => Promise<T>): Promise<T> {
    if (!this.#good) throw new Error("There is no world until the rule and its input work.");
    if (!this.#engine.isBusy) this.#askedAt = performance.now();
    try {
      return await ask();
    } catch (error) {
      if (error instanceof Ended) this.#isOpen = false;
      throw error;
    } finally {
      this.#pump();
    }
  }

  #tick = (time: number) => {
    requestAnimationFrame(this.#tick);
    const isStuck = this.#engine.isBusy && performance.now() - this.#askedAt > LONG_WAIT;
    const isFar = this.#isPumping && !this.#isFrame && performance.now() - this.#wantedAt > LONG_WAIT;
    if (this.isSlow !== (isStuck || isFar)) {
      this.isSlow = !this.isSlow;
      this.onChange();
    }
    // A request that ends by itself is spared, since a new worker must take every step again.
    if (isStuck && (this.#next || this.#isStopping)) {
      this.#isStopping = false;
      this.#engine.stop();
    }
    // Lost time is not made up.
    this.#due = Math.min(this.#due + ((time - this.#time) / 1000) * this.speed, Math.max(1, this.speed / 20));
    this.#time = time;
    const steps = Math.round(this.#due);
    if (this.isPlaying && steps > 0 && !this.#engine.isBusy && this.#good && this.description?.stepped) {
      this.#due -= steps;
      this.goTo(this.step + steps);
      this.#isFrame = true;
    }
  };

  async #pump() {
    if (this.#isPumping) return;
    this.#isPumping = true;
    this.#wantedAt = performance.now();
    // What called this may have more to change.
    await Promise.resolve();
    while (this.#next || (this.#good && (this.#needsScene || !this.#isOpen))) {
      if (!this.#engine.isBusy) this.#askedAt = performance.now();
      const project = this.#next ?? (this.#isOpen ? undefined : this.#good);
      await (project ? this.#open(project) : this.#seek());
      this.onChange();
    }
    this.#isPumping = this.#isStopping = false;
  }

  async #open(project: Project) {
    const isNew = project === this.#next;
    this.#next = undefined;
    try {
      const { value } = await this.#engine.ask("open", ...request(project));
      if (isNew) this.problem = this.failure = undefined;
      this.#reached = value.firstStep;
      this.#good = project;
      this.#isOpen = true;
      this.description = value;
      this.onDescription(value, isNew && !this.#next);
      this.goTo(value.stepped ? this.#wanted : 0);
    } catch (error) {
      if (error instanceof Ended) this.#isOpen = false;
      if (this.#next) return;
      if (!isNew) this.#good = undefined;
      this.problem = error instanceof Stopped ? "Stopped before the set-up had ended." : messageOf(error);
    }
  }

  async #seek() {
    const [step, isFrame] = [this.#wanted, this.#isFrame];
    this.#needsScene = false;
    try {
      const patience = isFrame ? PLAYING_PATIENCE : SEEKING_PATIENCE;
      const scene = await this.#engine.ask("seek", { step, patience, view: this.view() });
      const { step: reached, failure } = scene.value;
      if (failure || reached !== this.step) this.failure = failure ?? undefined;
      if (failure) this.isPlaying = false;
      if (isFrame && this.#isFrame) this.#wanted = reached;
      this.#needsScene ||= !failure && reached !== this.#wanted;
      this.step = this.#reached = reached;
      this.onScene(scene);
    } catch (error) {
      if (error instanceof Ended) this.#isOpen = false;
      if (error instanceof Stopped) return;
      // If the step that was shown cannot be had again either, nothing can.
      if (step === this.#reached) this.#good = undefined;
      this.failure = messageOf(error);
      this.isPlaying = false;
      this.goTo(this.#reached);
    }
  }
}
