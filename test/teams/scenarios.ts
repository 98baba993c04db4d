// One run of each protocol by the members ann and bob, in which every tool of the protocol is called.
import { call, decide, type Parts } from './support.js';

interface Scenario {
  parts: Parts;
  /** Who asks the model, in order. */
  speakers: string;
  output: string;
  /** Text that the last request of a speaker holds. */
  sees: Record<string, string[]>;
}

const bid = (plan: string) => JSON.stringify({ bid: plan !== '', plan });

export const scenarios: Record<string, Scenario> = {
  none: {
    parts: { bob: ['built'], ann: ['analysed'] },
    speakers: 'bob ann',
    output: 'analysed',
    sees: { ann: ['built'] },
  },
  sequential: {
    parts: { ann: ['analysed'], bob: ['built'] },
    speakers: 'ann bob',
    output: 'built',
    sees: { bob: ['analysed'] },
  },
  hierarchical: {
    parts: {
      supervisor: [
        decide('assign', 'ann', 'Analyse it.'),
        decide('assign', 'bob', 'Build it.'),
        decide('finish', '', 'All done.'),
      ],
      ann: ['Nothing failed. FINISH. Next: ann'],
      bob: ['built'],
    },
    speakers: 'supervisor ann supervisor bob supervisor',
    output: 'All done.',
    sees: { bob: ['the task', 'Build it.', 'ann: Nothing failed.'], supervisor: ['ann: Ann analyses.', 'bob: built'] },
  },
  swarm: {
    parts: {
      ann: [
        call('add_tasks', { tasks: ['pour concrete', 'pour concrete'], member: 'bob' }),
        call('add_tasks', { tasks: ['tidy up'] }),
        'analysed',
        'tidied',
      ],
      supervisor: [decide('finish'), decide('finish'), decide('finish')],
      bob: ['poured'],
    },
    speakers: 'ann ann ann supervisor bob supervisor ann supervisor',
    output: 'tidied',
    sees: { bob: ['Your assignment\npour concrete'], ann: ['Your assignment\ntidy up'] },
  },
  handoff: {
    parts: { ann: [call('transfer_to', { member: 'bob', memo: 'needs building' })], bob: ['built'] },
    speakers: 'ann bob',
    output: 'built',
    sees: { bob: ['the task', 'ann to bob: needs building'] },
  },
  blackboard: {
    parts: {
      supervisor: [decide('assign', 'ann'), decide('finish'), decide('assign', 'bob'), decide('finish')],
      ann: [call('update_board', { findings: ['soft soil'], addTodos: ['drive piles'] }), 'analysed'],
      bob: [call('update_board', { completeTodos: ['drive piles'] }), 'built'],
    },
    speakers: 'supervisor ann ann supervisor supervisor bob bob supervisor',
    output: 'built',
    sees: { bob: ['ann: soft soil', 'Open todos\n- drive piles'] },
  },
  contractNet: {
    parts: {
      supervisor: [
        decide('call_for_bids', '', 'Build a dike.'),
        decide('assign', 'ann'),
        decide('assign', 'bob'),
        decide('finish'),
      ],
      'bid:ann': [bid('')],
      'bid:bob': [bid('clay, then grass')],
      bob: ['built'],
    },
    speakers: 'supervisor bid bid supervisor supervisor bob supervisor',
    output: 'built',
    sees: { 'bid:ann': ['Ann analyses.', 'Build a dike.'], bob: ['Build a dike.', 'Your plan: clay, then grass'] },
  },
  market: {
    parts: {
      supervisor: [decide('assign', 'ann'), decide('assign', 'ann'), decide('assign', 'bob'), decide('finish')],
      ann: ['analysed'],
      bob: ['built'],
    },
    speakers: 'supervisor ann supervisor supervisor bob supervisor',
    output: 'built',
    sees: { supervisor: ['0 left to spend', 'ann: 3 a turn. Turns so far: 1'] },
  },
};
