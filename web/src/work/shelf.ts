// The projects that have been edited in this browser. Each has a place of its own, so none replaces another.
import { createStore, del, get, update, values } from "idb-keyval";
import type { Project } from "./project";

export type Draft = { id: string; edited: number; project: Project };

const store = createStore("cellrule-playground", "drafts");

export function draft(id: string): Promise<Draft | undefined> {
  return get(id, store);
}

/** The latest first. */
export async function drafts(): Promise<Draft[]> {
  return (await values<Draft>(store)).sort((a, b) => b.edited - a.edited);
}

export function discard(id: string): Promise<void> {
  return del(id, store);
}

/** Writes over the `earlier` draft, unless another tab has done so since; then both are kept. */
export async function keep(project: Project, earlier?: Draft): Promise<Draft> {
  const id = earlier?.id ?? crypto.getRandomValues(new BigUint64Array(1)).join();
  const mine = { id, edited: Math.max(Date.now(), (earlier?.edited ?? 0) + 1), project };
  let isTaken = false;
  const replace = (stored?: Draft) => {
    isTaken = stored !== undefined && stored.edited !== earlier?.edited;
    return isTaken && stored ? stored : mine;
  };
  await update(id, replace, store);
  return isTaken ? keep(project) : mine;
}
