import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const read = (name: string) => readFileSync(new URL(`../../${name}`, import.meta.url), 'utf8');

test('Compose pins every image, and publishes ports on loopback only', () => {
  const compose = read('docker-compose.yml');
  const images = [...(compose + read('Dockerfile')).matchAll(/^(?: +image:|FROM) (?:&\S+ )?([^*\s]+)/gm)];
  expect(images.length).toBeGreaterThan(4);
  for (const [, image] of images) expect(image).toMatch(/:\d+\.\d+/);
  expect(compose.match(/(?<=- )\S*\d+:\d+$/gm)).toEqual(['127.0.0.1:7233:7233', '127.0.0.1:8233:8080']);
});
