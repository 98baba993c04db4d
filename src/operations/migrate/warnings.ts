// What may be a mistake in a deploy. Only runs can tell, since the old code is gone.
import { carriedAt } from '../../app/fit/position.js';
import type { App } from '../../app/load-app.js';
import { preview, suggestion } from '../../core/text.js';
import { lastName, pathOfVisit } from '../../format/ids.js';
import { Renames } from '../../graph/renames.js';
import type { GraphProblem } from '../../graph/validate.js';
import { briefingOf } from '../../record/briefing.js';
import { restoredState } from '../../record/saved-state.js';
import type { Segment } from '../../record/segment.js';
import type { Rewording } from './rewordings.js';

export class Warnings {
  /** One for each node, with the words of one run. */
  private readonly rewordings = new Map<string, GraphProblem>();
  /** The paths of the nodes that runs have been in. */
  private readonly byAgent = new Map<string, Set<string>>();

  /** A plan cannot always tell them from a new question, as when a model call follows that. */
  addRewordings(reworded: readonly Rewording[]): void {
    for (const { node, was, now } of reworded) {
      const message = `A person was asked ${preview(was)}, and their answer will go to ${preview(now)}. If that is another question, give it a node of its own.`;
      if (was !== now) this.rewordings.set(node, { node, message });
    }
  }

  all(app: App): GraphProblem[] {
    return [...this.rewordings.values(), ...this.unknownRenames(app)];
  }

  addNodesOf(segment: Segment): void {
    const seen = this.byAgent.get(segment.agent) ?? new Set();
    this.byAgent.set(segment.agent, seen);
    const state = restoredState(segment);
    const paths = [
      ...segment.journal.flatMap(({ entry }) => (entry.type === 'node' ? [pathOfVisit(entry.visit)] : [])),
      ...(briefingOf(segment)?.migration?.recording.steps ?? []).map(({ node }) => node),
      ...(state ? [carriedAt(state), ...Object.keys(state.usage.byNode)] : []),
    ];
    for (const path of paths)
      path.split('/').forEach((_name, level, names) => seen.add(names.slice(0, level + 1).join('/')));
  }

  /** A rename that matches nothing is most likely mistyped. */
  private unknownRenames({ agents }: App): GraphProblem[] {
    return [...this.byAgent].flatMap(([name, seen]) => {
      const strategy = agents.get(name)?.strategy;
      const names = [...new Set([...seen].map(lastName))];
      const declared = strategy ? [...new Renames(strategy).declared()] : [];
      return declared
        .filter(({ paths }) => !paths.some((path) => seen.has(path)))
        .map(({ node, name: former }) => ({
          node,
          message: `It says that it was renamed from "${former}", and none of these runs has been in such a node.${suggestion(former, former.includes('/') ? [...seen] : names)} If no open run needs the rename, remove it.`,
        }));
    });
  }
}
