import { createAPI, type Reader, Writer } from '@platformatic/kafka';
import type { Address } from '../../shared/addresses.ts';

interface Coordinator extends Address {
  errorCode: number;
  errorMessage: string | null;
}

/** FindCoordinator v2, since the library's oldest needs Kafka 3.0. */
export const findCoordinator = createAPI<[key: string, kind: 'group' | 'transaction'], Coordinator>(
  10,
  2,
  (key: string, kind: string) =>
    Writer.create()
      .appendString(key, false)
      .appendInt8(kind === 'group' ? 0 : 1),
  (_id, _key, _version, reader: Reader) => ({
    errorCode: reader.skip(4).readInt16(),
    errorMessage: reader.readNullableString(false),
    host: reader.skip(4).readString(false),
    port: reader.readInt32(),
  }),
  false,
  false,
);
