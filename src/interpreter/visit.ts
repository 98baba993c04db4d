import { idSegment } from '../format/ids.js';
import type { SavedVisit } from '../format/state.js';

/** One stay in one node. It numbers the visits and calls inside it, so ids do not depend on timing. */
export class Visit {
  /** Its stack is that of the node's latest call. It is put in words only if somebody asks. */
  lastCall: Error | undefined;
  private calls = 0;
  private counts: Map<string, number> | undefined;

  constructor(
    readonly id: string,
    readonly path: string,
  ) {}

  static root(name: string): Visit {
    return new Visit(`${idSegment(name)}#1`, name);
  }

  static restore({ id, calls, counts }: SavedVisit, path: string): Visit {
    const visit = new Visit(id, path);
    visit.calls = calls;
    visit.counts = new Map(counts);
    return visit;
  }

  /** How often this has been counted in this visit, this time included. */
  count(what: string): number {
    this.counts ??= new Map();
    const count = (this.counts.get(what) ?? 0) + 1;
    this.counts.set(what, count);
    return count;
  }

  child(name: string): Visit {
    const segment = idSegment(name);
    return new Visit(`${this.id}/${segment}#${this.count(segment)}`, `${this.path}/${name}`);
  }

  branch(name: string, index: number): Visit {
    return new Visit(`${this.id}/${idSegment(name, index)}#1`, `${this.path}/${name}`);
  }

  nextCallId(): string {
    return `${this.id}:${++this.calls}`;
  }

  save(): SavedVisit {
    return { id: this.id, calls: this.calls, counts: [...(this.counts ?? [])] };
  }
}
