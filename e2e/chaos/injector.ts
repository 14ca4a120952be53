import { faultsOf, stepsOf, type Fault } from './faults.ts';
import { Random } from './random.ts';
import type { Rig } from './rig.ts';
import type { Tally } from './tally.ts';
import { senderOf } from './wire/sender.ts';
import { stepOf, type Step } from './wire/steps.ts';
import type { Hunter } from './wire/tap.ts';

/** So many faults are aimed, or in effect, at once. */
const AT_ONCE = 4;
/** Otherwise a fault would nearly always meet the first message of its step. */
const MOST_PASSED_OVER = 4;
/** Steps are told by the text of their statements. If that changes, a fault would wait for ever. */
const LONGEST_AIM_MS = 600_000;

interface Shot {
  fault: Fault;
  step: Step;
  random: Random;
}

/** Every kind comes once before any comes twice, and then by its share. */
function shotsOf(faults: readonly Fault[], seed: number, count: number): Shot[] {
  const random = new Random(seed, 'faults');
  const order: Fault[] = [];
  while (order.length < count) {
    const again = faults.flatMap((fault) => Array<Fault>(fault.share - 1).fill(fault));
    order.push(
      ...(order.length === 0 ? [faults, again] : [[...faults, ...again]]).flatMap((own) => random.shuffled(own)),
    );
  }
  return order
    .slice(0, count)
    .map((fault, at) => ({ fault, step: random.pick(stepsOf(fault)), random: new Random(seed, `fault ${at}`) }));
}

/** Injects faults into the work that is going on, and counts each once it has really struck. */
export class Injector {
  /** While it holds any run, no fault strikes. */
  readonly overdue = new Set<string>();
  private readonly rig: Rig;
  private readonly tally: Tally;
  private readonly outOfOrder = new Set<object>();

  constructor(rig: Rig, tally: Tally) {
    this.rig = rig;
    this.tally = tally;
  }

  /** Resolves once all have struck and healed. `noMoreWork` ends it early. */
  async inject(seed: number, count: number, noMoreWork: AbortSignal): Promise<void> {
    const faults = faultsOf(this.rig);
    for (const { kind, obstacle } of faults) if (obstacle) this.tally.leftOut.push(`${kind}, as ${obstacle}`);
    const possible = faults.filter(({ obstacle }) => !obstacle);
    const shots = shotsOf(possible, seed, count);
    const shoot = async (): Promise<void> => {
      for (let shot; !noMoreWork.aborted && (shot = shots.shift());) await this.fire(shot, noMoreWork);
    };
    await Promise.all(Array.from({ length: AT_ONCE }, shoot));
  }

  private fire({ fault, step, random }: Shot, noMoreWork: AbortSignal): Promise<unknown> {
    const { rig, tally, outOfOrder } = this;
    const { hunters } = rig.tap;
    const damage = fault.damages && random.pick(fault.damages);
    const isEarly = !damage && !fault.holdsReply && random.pick([true, false]);
    let toPassOver = random.between(0, MOST_PASSED_OVER);

    return new Promise((resolve, reject) => {
      const missed = `"${fault.kind}" met no message of the step ${step}. See e2e/chaos/wire/steps.ts.`;
      const expire = (): void => (this.overdue.size > 0 ? void deadline.refresh() : reject(new Error(missed)));
      const deadline: NodeJS.Timeout = setTimeout(expire, LONGEST_AIM_MS).unref();
      const giveUp = (): void => resolve(hunters.delete(hunter));
      const hunter: Hunter = (message) => {
        if (this.overdue.size > 0) return void deadline.refresh();
        if (stepOf(message) !== step || fault.suits?.(message) === false) return undefined;
        deadline.refresh();
        if (toPassOver-- > 0) return undefined;
        const sender = senderOf(message.port, rig.workers);
        const victim = sender && (fault.victim ? fault.victim(sender) : message);
        if (!sender || !victim || outOfOrder.has(victim)) return undefined;
        hunters.delete(hunter);
        outOfOrder.add(victim);
        let hasSprung = false;
        const strike = async (): Promise<void> => {
          hasSprung = true;
          clearTimeout(deadline);
          noMoreWork.removeEventListener('abort', giveUp);
          const heal = await fault.strike?.(sender, random);
          const number = tally.faults.push({ kind: fault.kind, step });
          const how = damage ?? (isEarly ? 'as it was sent' : 'before the reply');
          tally.say(`fault ${number}: ${fault.kind}, in ${step}: ${sender.name} to ${message.system}, ${how}`);
          resolve(Promise.resolve(heal?.()).then(() => outOfOrder.delete(victim)));
        };
        const done = (): void => {
          if (hasSprung) return;
          outOfOrder.delete(victim);
          if (!noMoreWork.aborted) hunters.add(hunter);
        };
        return { damage, isEarly, spring: () => strike().catch(reject), done };
      };
      hunters.add(hunter);
      noMoreWork.addEventListener('abort', giveUp);
    });
  }
}
