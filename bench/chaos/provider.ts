// A model that orders the same way every time, behind a provider that fails one request in ten.
import { startStandIn, type StandInAnswer, type StandInRequest } from '../../test/support/stand-in.js';
import type { Fate } from './bookings.js';

const FAILS_ONE_IN = 10;
const FAULTS = ['429', '500', 'cut', 'stall'] as const;
const STEPS = [
  { name: 'look_up', item: 'price' },
  { name: 'pay', item: 'bill' },
  { name: 'notify', item: 'customer' },
];

/** How the model of each booking behaves the second time. */
const secondTimes = new Map<number, Fate>();

function chargeStep(order: number, texts: string[]) {
  const fate = secondTimes.get(order);
  const calls = [
    ...(fate === 'moved' ? [{ name: 'look_up', args: { order, item: 'price' } }] : []),
    { name: 'charge', args: { order, item: fate === 'reworded' ? 'the room' : 'room' } },
  ];
  const next = calls[texts.length];
  if (next) return { text: 'One more step to take.', toolCalls: [next] };
  return { text: texts.find((text) => text.startsWith('Error')) ?? 'Charged.' };
}

function nextStep({ prompt }: StandInRequest) {
  const task = prompt.find((message) => message.role === 'user');
  const { order, results } = JSON.parse(task?.text ?? '') as { order: number; results?: string[] };
  const since = prompt.flatMap((message) => (message.role === 'tool' ? message.results : []));
  const texts = since.map(({ result }) => String(result.ok && result.value));
  if (!results) return chargeStep(order, texts);
  const step = STEPS[since.length];
  if (step)
    return { text: 'One more step to take.', toolCalls: [{ name: step.name, args: { order, item: step.item } }] };
  return { text: [...results, ...texts.map((text) => /^Error \((\w+)\)/.exec(text)?.[1] ?? text)].join(', ') };
}

export async function startFailingProvider(random: () => number) {
  secondTimes.clear();
  const counts = { requests: 0, 429: 0, 500: 0, cut: 0, stall: 0 };
  let failures = 0;
  let unlucky = 0;
  function reply(request: StandInRequest): StandInAnswer {
    const place = counts.requests++ % FAILS_ONE_IN;
    if (place === 0) unlucky = Math.floor(random() * FAILS_ONE_IN);
    if (place !== unlucky) return nextStep(request);
    const fault = FAULTS[failures++ % FAULTS.length]!;
    counts[fault]++;
    if (fault === '429') return { status: 429, headers: { 'retry-after': '1' } };
    return fault === '500' ? { status: 500 } : { ...nextStep(request), fault };
  }
  return { ...(await startStandIn({ reply, record: false })), counts, secondTimes };
}
