import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const read = (name: string) => readFileSync(new URL(`../../${name}`, import.meta.url), 'utf8');

test('Compose pins every image, and publishes ports on loopback only', () => {
  const compose = read('docker-compose.yml');
  const images = [...(compose + read('Dockerfile')).matchAll(/^(?: +image:|FROM) (?:&\S+ )?([^*\s]+)/gm)];
  expect(images.length).toBeGreaterThan(4);
  for (const [, image] of images) expect(image).toMatch(/:\d+\.\d+/);
  expect(compose.match(/(?<=- )\S*\d+:\d+$/gm)).toEqual(['127.0.0.1:7233:7233', '127.0.0.1:8233:8080']);
});

test('the image keeps every package that an example imports', () => {
  const { dependencies } = JSON.parse(read('package.json'));
  const kept = [...Object.keys(dependencies), ...(/for name in (.+);/.exec(read('Dockerfile'))?.[1]?.split(' ') ?? [])];
  const files = readdirSync(new URL('../../examples', import.meta.url), { recursive: true, encoding: 'utf8' });
  const sources = files.filter((file) => /\.[jt]s$/.test(file)).map((file) => read(`examples/${file}`));
  const imports = sources
    .join('\n')
    .matchAll(/^import (?!type )[^;]*?'(?!node:|polder)((?:@[\w-]+\/)?[\w-]+)[^']*';/gm);
  const packages = [...new Set([...imports].map(([, name]) => name))];
  expect(packages).toContain('zod');
  expect(packages.filter((name) => !kept.includes(name!))).toEqual([]);
});
