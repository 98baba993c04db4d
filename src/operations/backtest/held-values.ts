// "What if" of a stored value: a key holds it whenever a node begins or ends, whatever the nodes store.
import type { App } from '../../app/load-app.js';
import type { JsonObject } from '../../core/json.js';
import { storageKeysOf } from '../../graph/agent-keys.js';
import type { Effects, Reenacting } from '../../interpreter/effects.js';
import type { Place } from '../../interpreter/place.js';
import { storeName } from '../../interpreter/storage.js';
import { storageValue } from '../resume/check-repairs.js';

/** In stored form. Each is checked by the first of these agents that has its key. */
export async function checkedValues(
  app: App,
  agent: string | undefined,
  given: Readonly<Record<string, unknown>>,
): Promise<JsonObject> {
  const agents = [...app.agents.values()].sort(
    (one, other) => Number(other.name === agent) - Number(one.name === agent),
  );
  const values = Object.entries(given).map(async ([key, value]) => {
    const owner = agents.find((one) => storageKeysOf(one).has(key)) ?? agents[0];
    return [key, await storageValue(app, owner?.name ?? '', key, value)] as const;
  });
  return Object.fromEntries(await Promise.all(values));
}

export function holdingValues(effects: Effects, values: JsonObject): Effects {
  const held = Object.entries(values);
  if (held.length === 0) return effects;
  const places = new Map<string, Place>();
  function hold(place: Place | undefined): void {
    if (!place) return;
    for (const [name, value] of held) {
      const stored = storeName(place, { name });
      // A branch that had not written the key would otherwise conflict with its siblings.
      if (place.store.get(stored) !== value) place.store.put(stored, value);
    }
  }
  const reenacting = effects.reenacting as Reenacting;
  return {
    ...effects,
    reenacting: {
      ...reenacting,
      entered(node, visit, place) {
        reenacting.entered(node, visit, place);
        places.set(visit.id, place);
        hold(place);
      },
    },
    observers: [
      {
        nodeEnded(visit) {
          hold(places.get(visit));
          places.delete(visit);
        },
      },
    ],
  };
}
