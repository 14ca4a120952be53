import type { IncomingMessage } from 'node:http';
import { messageOf, TidegateError } from '@tidegate/job';
import * as z from 'zod';
import { bodyOf, parseJson, refusal, Standby, Unavailable } from './webhdfs-errors.ts';
import { type Call, webHdfsSender, type WebHdfsOptions } from './webhdfs-sender.ts';

/** Sends calls to whichever NameNode is active. */
export interface WebHdfsClient {
  onActive: <T>(call: Call, take: (response: IncomingMessage) => T | Promise<T>) => Promise<T>;
  json: <T>(call: Call, schema: z.ZodType<T>) => Promise<T>;
  probe: () => Promise<void>;
}

const ADDRESS_HINT = "Check that HDFS is up, and that the address has the NameNode's HTTP port (usually 9870).";

export function webHdfsClient(options: WebHdfsOptions, signal: AbortSignal): WebHdfsClient {
  const { nameNodes } = options;
  const { toNameNode, toRedirect, userAt } = webHdfsSender(options);
  let active = 0;

  async function ask(nameNode: string, call: Call): Promise<IncomingMessage> {
    let response = await toNameNode(nameNode, call);
    const isRedirected = response.statusCode === 307;
    if (isRedirected) {
      await bodyOf(response);
      const dataNode = URL.parse(response.headers.location ?? '');
      const scheme = options.tls ? 'https:' : 'http:';
      if (dataNode?.protocol !== scheme) throw new Unavailable(`it redirects to something other than ${scheme}//`);
      response = await toRedirect(nameNode, dataNode, call).catch((error: unknown) => {
        if (error instanceof TidegateError) throw error;
        throw new Unavailable(`its DataNode ${dataNode.host} failed: ${messageOf(error)}`);
      });
    }
    if (call.body ? isRedirected && response.statusCode === 201 : response.statusCode === 200) return response;
    throw refusal(response.statusCode ?? 0, await bodyOf(response), call.path, userAt(nameNode));
  }

  async function onActive<T>(call: Call, take: (response: IncomingMessage) => T | Promise<T>): Promise<T> {
    const problems: string[] = [];
    for (const nameNode of [...nameNodes.slice(active), ...nameNodes.slice(0, active)]) {
      try {
        const result = await take(await ask(nameNode, call));
        active = nameNodes.indexOf(nameNode);
        return result;
      } catch (error) {
        call.signal?.throwIfAborted();
        if (!(error instanceof Unavailable)) throw error;
        problems.push(`${nameNode}: ${error.message}`);
      }
    }
    throw new TidegateError('connection_failed', `No NameNode could serve ${call.path} (${problems.join('; ')}).`, {
      hint: ADDRESS_HINT,
      transient: true,
    });
  }

  const json = <T>(call: Call, schema: z.ZodType<T>): Promise<T> =>
    onActive(call, async (response) => {
      const answer = parseJson(schema, await bodyOf(response));
      if (answer === undefined) throw new Unavailable('its answer is not WebHDFS');
      return answer;
    });

  /** Every NameNode must answer, and one must be active. The root's status needs no permission. */
  async function probe(): Promise<void> {
    const call: Call = { method: 'GET', path: '/', query: { op: 'GETFILESTATUS' }, signal };
    for (const nameNode of nameNodes) {
      await ask(nameNode, call)
        .then(bodyOf)
        .catch((error: unknown) => {
          signal.throwIfAborted();
          if (error instanceof Standby) return;
          if (!(error instanceof Unavailable)) throw error;
          throw new TidegateError('connection_failed', `WebHDFS at ${nameNode} does not answer: ${error.message}.`, {
            hint: ADDRESS_HINT,
            transient: true,
          });
        });
    }
    await json(call, z.object({ FileStatus: z.object({}) }));
  }

  return { onActive, json, probe };
}
