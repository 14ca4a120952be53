import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { openSpool, spoolSchema } from '../../src/files/spool.ts';

test("a spool's error does not name its key", async () => {
  const server = createServer((_, response) => response.writeHead(403).end()).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const spool = openSpool(spoolSchema.parse(`s3://HUSHKEY:wrong@bucket/spool?endpoint=${endpoint}`));
  await expect(spool.list()).rejects.toThrow(/^the spool failed: S3 denies \*\*\* access(?!.*HUSHKEY)/);
});
