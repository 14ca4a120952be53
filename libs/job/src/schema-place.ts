/** Where a source's `avsc` says that its file lies. Undefined if it is the schema itself, or is not given. */
export function schemaPlaceOf(avsc: unknown): Record<string, unknown> | undefined {
  if (typeof avsc === 'string') return avsc.trimStart().startsWith('{') ? undefined : { path: avsc };
  return typeof avsc === 'object' && avsc !== null && !('type' in avsc) ? { ...avsc } : undefined;
}
