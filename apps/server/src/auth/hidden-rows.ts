// Viewers, auditors and alert channels learn how a run went, but not what its rows hold.
import { Injectable, type CallHandler, type ExecutionContext, type NestInterceptor } from '@nestjs/common';
import { rolesWith } from '@tidegate/access';
import { checkWithoutRows, failureWithoutRows, type Check } from '@tidegate/job';
import { map, type Observable } from 'rxjs';
import type { Failure } from '../runs/run-view.ts';
import type { ApiRequest, Caller } from './caller.ts';

/** By role, so that a scheduler's token still learns why its run failed. */
export const seesRows = ({ member }: Caller): boolean => rolesWith('browse Datasource').includes(member.role);

const isFailure = (value: unknown): value is Failure =>
  typeof value === 'object' && value !== null && 'code' in value && 'message' in value;

function hide(key: string, value: unknown): unknown {
  if (key === 'error' && isFailure(value)) return failureWithoutRows(value);
  const isChecks = (key === 'checks' || key === 'mismatches') && Array.isArray(value);
  return isChecks ? (value as Check[]).map(checkWithoutRows) : value;
}

/** Finds errors and checks at any depth, since runs and streams are part of many answers. */
export const jsonWithoutRows = (value: unknown): string => JSON.stringify(value, hide);

export const shownTo = <T>(caller: Caller, answer: T): T =>
  seesRows(caller) || answer === undefined ? answer : (JSON.parse(jsonWithoutRows(answer)) as T);

/** Covers every route that returns JSON. One that writes its own reply calls `shownTo`. */
@Injectable()
export class HiddenRowsInterceptor implements NestInterceptor {
  intercept(context: ExecutionContext, next: CallHandler<unknown>): Observable<unknown> {
    const { caller } = context.switchToHttp().getRequest<ApiRequest>();
    return next.handle().pipe(map((answer) => (caller ? shownTo(caller, answer) : answer)));
  }
}
