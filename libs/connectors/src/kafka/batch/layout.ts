/** Where the fields of a record batch's header lie, in the format of Kafka 0.11 and later. */
export const AT = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTime: 27,
  maxTime: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  count: 57,
  records: 61,
} as const;

export const MAGIC = 2;
export const ATTRIBUTES = { codec: 7, logAppendTime: 8, transactional: 16, control: 32 } as const;
