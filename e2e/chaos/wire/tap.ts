export type System = 'clickhouse' | 'hdfs' | 'hive' | 'postgres';

/** A request on its way from a worker to a server. */
export interface Message {
  system: System;
  /** Its start: the URL and statement, or a whole transaction that is being committed. */
  text: string;
  /** Of the worker's end of the connection. */
  port: number;
}

/** `swallow` answers in the server's place, and `repeat` sends twice. No network does that; they plant bugs. */
export type Damage = 'cut request' | 'cut reply' | 'drop reply' | 'swallow' | 'repeat';

/** What happens to one message. */
export interface Trap {
  /** With none, the message passes whole. */
  damage?: Damage;
  /** Springs as the request leaves for the server. Otherwise it does once the server has answered, or the damage is done. */
  isEarly?: boolean;
  /** The reply waits for this. */
  spring(): Promise<void>;
  /** Always called last, also if the exchange broke before the trap could spring. */
  done(): void;
}

export type Hunter = (message: Message) => Trap | undefined;

/** Where the proxies show each message. The first hunter that wants it gets it. */
export class Tap {
  readonly hunters = new Set<Hunter>();

  trapFor(message: Message): Trap | undefined {
    for (const hunter of this.hunters) {
      const trap = hunter(message);
      if (trap) return trap;
    }
    return undefined;
  }
}

export interface Proxy {
  /** `127.0.0.1:PORT`. */
  host: string;
  /** Breaks every open connection. */
  cutAll(): void;
  close(): void;
}
