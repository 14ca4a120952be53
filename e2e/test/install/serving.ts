import { onTestFinished } from 'vitest';
import { ADMIN, Client, until } from '../platform/platform.ts';
import type { Account, Options } from './accounts.ts';

/** Starts `tidegate serve` from an install, signs in, and stops it after the test. */
export async function serve(account: Account, command: string, { env, ...options }: Options = {}) {
  const { child, heard, ended } = account.start([command, 'serve', '--port', '0'], {
    env: { TIDEGATE_ADMIN_EMAIL: ADMIN.email, TIDEGATE_ADMIN_PASSWORD: ADMIN.password, ...env },
    ...options,
  });
  const stop = () => (child.kill(), ended);
  onTestFinished(async () => {
    await stop();
  });
  const listening = () => {
    if (child.exitCode !== null) throw new Error(`the server did not start: ${heard.stdout}${heard.stderr}`);
    return /listening at (\S+)\n/.exec(heard.stderr)?.[1];
  };
  const admin = new Client(await until(listening, 'the server', 600));
  await admin.post('/auth/sign-in', ADMIN);
  return { admin, stop };
}
