import { passwordsIn } from './written-passwords.ts';

const base64 = (text: string): string =>
  btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(''));

/** Every `keytab` and `password` at any depth, as a server or a proxy may echo it, and the passwords in SQL. */
export function secretsIn(value: unknown): string[] {
  if (typeof value === 'string') return passwordsIn(value);
  if (typeof value !== 'object' || value === null) return [];
  const { keytab } = value as { keytab?: unknown };
  const inner = [
    ...(typeof keytab === 'string' && keytab !== '' ? [keytab] : []),
    ...Object.values(value).flatMap(secretsIn),
  ];
  // Hive's name for an account that has none.
  const { user = 'anonymous', password } = value as { user?: unknown; password?: unknown };
  if (typeof password !== 'string' || password === '') return inner;
  const account = `${String(user)}:${password}`;
  const spellings = [base64(account), encodeURIComponent(account), JSON.stringify(password).slice(1, -1), password];
  return [...new Set(spellings), ...inner];
}
