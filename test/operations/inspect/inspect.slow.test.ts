import { randomUUID } from 'node:crypto';
import { Client, Connection } from '@temporalio/client';
import { AgentClient } from 'polder/client';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Case, deploy, oldApp } from '../../support/cases.js';

describe('inspect', () => {
  it('reads a history over 4 MB through a connection with the default limit', async () => {
    const app = await deploy(oldApp, randomUUID());
    onTestFinished(() => app.close());
    const one = await new Case(() => app).start('hoarder');
    await one.run.result();
    const connection = await Connection.connect({ address: app.address });
    const report = await new AgentClient({ client: new Client({ connection }) }).get(one.id).inspect();
    await connection.close();
    expect((await one.calls(report)).map(({ output }) => (output as string).length)).toEqual(Array(5).fill(1_000_000));
  });
});
