// A real S3 server on loopback: SeaweedFS, from PATH or else from conda-forge.
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { S3 } from '@aws-sdk/client-s3';
import { freePort, LOOPBACK } from '../../src/server/ports.js';
import { lastWords, spawnTied } from '../../src/server/tied-process.js';
import { findProgram } from './conda.js';

const credentials = { accessKeyId: 'test-id', secretAccessKey: 'test-secret' };

async function freePorts(count: number) {
  const ports = new Set<number>();
  while (ports.size < count) ports.add(await freePort());
  return [...ports];
}

export async function startSeaweed(bucket: string) {
  const weed = await findProgram('weed', 'seaweedfs');
  const dir = mkdtempSync(join(tmpdir(), 'polder-s3-'));
  const identity = { accessKey: credentials.accessKeyId, secretKey: credentials.secretAccessKey };
  const identities = [{ name: 'test', credentials: [identity], actions: ['Admin', 'Read', 'Write', 'List'] }];
  writeFileSync(join(dir, 's3.json'), JSON.stringify({ identities }));
  const portFlags = ['s3', 'master', 'volume', 'filer'].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const ports = await freePorts(portFlags.length);
  const child = spawnTied(weed, [
    'server',
    '-s3',
    `-dir=${dir}`,
    `-ip=${LOOPBACK}`,
    `-ip.bind=${LOOPBACK}`,
    `-s3.config=${join(dir, 's3.json')}`,
    `-s3.localSocket=${join(dir, 's3.sock')}`,
    `-filer.localSocket=${join(dir, 'filer.sock')}`,
    '-s3.port.iceberg=0',
    '-master.telemetry=false',
    '-master.volumeSizeLimitMB=256',
    '-volume.max=32',
    '-volume.minFreeSpace=100MiB',
    ...portFlags.map((flag, at) => `-${flag}=${ports[at]}`),
  ]);
  const reason = lastWords(child);
  const exited = once(child, 'exit');
  const endpoint = `http://${LOOPBACK}:${ports[0]}`;
  const s3 = new S3({ region: 'us-east-1', endpoint, forcePathStyle: true, credentials, defaultsMode: 'standard' });
  const isListening = () => fetch(endpoint).then(Boolean, () => false);
  while (!(await isListening())) {
    if (child.exitCode !== null) throw new Error(`SeaweedFS did not start: ${reason()}`);
    await sleep(200);
  }
  await s3.createBucket({ Bucket: bucket });
  return {
    s3,
    options: { bucket, endpoint, credentials },
    async close() {
      s3.destroy();
      child.kill('SIGKILL');
      await exited;
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
