import { randomUUID } from 'node:crypto';
import { Client } from '@temporalio/client';
import { defaultPayloadConverter, type PayloadConverter } from '@temporalio/common';
import { expect, it } from 'vitest';
import { serveForTest } from '../support/apps.js';
import { readLedger } from '../support/ledger.js';
import { newLedger, waitingFor } from '../support/people.js';
import { nested, nestedJson } from '../support/properties.js';

const TOO_DEEP = { code: 'PayloadTooLarge', message: expect.stringMatching(/nested more than 256 levels/) };

/** Writes the string `nested N` as JSON of N levels, as a client in another language could. */
const payloadConverter: PayloadConverter = {
  fromPayload: (payload) => defaultPayloadConverter.fromPayload(payload),
  toPayload(value) {
    const text = JSON.stringify(value).replace(/"nested (\d+)"/, (_, depth) => nestedJson(Number(depth)));
    return { ...defaultPayloadConverter.toPayload(value), data: Buffer.from(text) };
  },
};

it("refuses deep JSON at each way into a run, while a bystander's payment comes through once", async () => {
  const { client, taskQueue } = await serveForTest('test/apps/nesting');
  const { connection, options } = client.client;
  const dataConverter = { ...options.loadedDataConverter, payloadConverter };
  const plain = new Client({ connection, dataConverter: dataConverter as never }).workflow;
  const ledger = newLedger();
  const bystander = await client.start('bystander', ledger);

  expect(await (await client.start('echo', nested(256))).result()).toEqual(nested(256));
  await expect(client.start('echo', nested(257))).rejects.toMatchObject(TOO_DEEP);

  const [asker, approved] = [await client.start('asker', null), await client.start('digger', 0)];
  const [[question], [approval]] = [await waitingFor(asker), await waitingFor(approved)];
  await expect(asker.answer(question!.id, nested(257))).rejects.toMatchObject(TOO_DEEP);

  for (const depth of [300, 20_000]) {
    const value = `nested ${depth}`;
    const { workflowId } = await plain.start('echo', { workflowId: randomUUID(), taskQueue, args: [value] });
    await expect(client.get(workflowId).result()).rejects.toMatchObject(TOO_DEEP);
    expect(JSON.stringify(await client.get(workflowId).inspect())).toContain('PayloadTooLarge');

    await expect((await client.start('digger', depth)).result()).rejects.toMatchObject({ ...TOO_DEEP, node: 'dig' });

    const answers = [
      [asker, { requestId: question!.id, action: 'answer', value }],
      [approved, { requestId: approval!.id, action: 'approve', args: { depth: 1, ballast: value } }],
    ] as const;
    for (const [{ id }, answer] of answers) {
      const sent = plain.getHandle(id).executeUpdate('polder.answer', { args: [answer] });
      await expect(sent).rejects.toMatchObject({ cause: { message: TOO_DEEP.message } });
    }
  }

  await asker.answer(question!.id, nested(256));
  expect(await asker.result()).toEqual(nested(256));
  await approved.cancel();
  await bystander.answer((await waitingFor(bystander))[0]!.id, 'Yes.');
  expect([await bystander.result(), readLedger(ledger)]).toEqual(['paid', ['paid']]);
});
