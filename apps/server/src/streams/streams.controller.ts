import { Body, Controller, Param, Query } from '@nestjs/common';
import { TheCaller, type Caller } from '../auth/caller.ts';
import { byNumber, pageOf, type ByNumber, type Page } from '../http/paging.ts';
import { Route, TENANT_PATH } from '../http/route.ts';
import { versionNumberSchema } from '../tasks/tasks.schemas.ts';
import { MonitorService } from './monitor.service.ts';
import {
  batchDetailsSchema,
  batchSchema,
  outputSchema,
  rejectSchema,
  restartSchema,
  streamSchema,
  throughputQuerySchema,
  throughputSchema,
  type BatchDetails,
  type BatchView,
  type OutputView,
  type RejectView,
  type Restart,
  type StreamView,
  type Throughput,
  type ThroughputQuery,
} from './streams.schemas.ts';
import { StreamsService } from './streams.service.ts';

@Controller(`${TENANT_PATH}/tasks/:task/stream`)
export class StreamsController {
  constructor(
    private readonly streams: StreamsService,
    private readonly monitor: MonitorService,
  ) {}

  @Route('GET', '', { needs: 'read Task', summary: "A stream's state, lag and totals", returns: streamSchema })
  getStream(@TheCaller() caller: Caller, @Param('task') key: string): Promise<StreamView> {
    return this.streams.get(caller, key);
  }

  @Route('POST', 'start', {
    needs: 'run Task',
    summary: 'Start a stream that is stopped or has failed',
    returns: streamSchema,
  })
  startStream(@TheCaller() caller: Caller, @Param('task') key: string): Promise<StreamView> {
    return this.streams.start(caller, key);
  }

  @Route('POST', 'stop', {
    needs: 'run Task',
    summary: 'Stop a stream; a batch that is publishing finishes first',
    returns: streamSchema,
  })
  stopStream(@TheCaller() caller: Caller, @Param('task') key: string): Promise<StreamView> {
    return this.streams.stop(caller, key);
  }

  @Route('POST', 'restart', {
    needs: 'run Task',
    summary: 'Start a stream afresh from its position, without waiting out a back-off',
    returns: streamSchema,
  })
  restartStream(
    @TheCaller() caller: Caller,
    @Param('task') key: string,
    @Body({ schema: restartSchema }) body: Restart,
  ): Promise<StreamView> {
    return this.streams.restart(caller, key, body);
  }

  @Route('GET', 'throughput', {
    needs: 'read Task',
    summary: "A stream's rows and lag by minute or hour",
    returns: throughputSchema,
  })
  getThroughput(
    @TheCaller() caller: Caller,
    @Param('task') key: string,
    @Query({ schema: throughputQuerySchema }) query: ThroughputQuery,
  ): Promise<Throughput> {
    return this.monitor.throughput(caller, key, query);
  }

  @Route('GET', 'batches', {
    needs: 'read Task',
    summary: 'List recent batches, newest first',
    returns: pageOf(batchSchema),
  })
  listBatches(
    @TheCaller() caller: Caller,
    @Param('task') key: string,
    @Query({ schema: byNumber }) query: ByNumber,
  ): Promise<Page<BatchView>> {
    return this.monitor.batches(caller, key, query);
  }

  @Route('GET', 'batches/:batch', {
    needs: 'read Task',
    summary: 'A recent batch, with its checks',
    returns: batchDetailsSchema,
  })
  getBatch(
    @TheCaller() caller: Caller,
    @Param('task') key: string,
    @Param('batch', { schema: versionNumberSchema }) number: number,
  ): Promise<BatchDetails> {
    return this.monitor.batch(caller, key, number);
  }

  @Route('GET', 'rejects', {
    needs: 'read Task',
    summary: 'List recent rejects, newest first',
    returns: pageOf(rejectSchema),
  })
  listRejects(
    @TheCaller() caller: Caller,
    @Param('task') key: string,
    @Query({ schema: byNumber }) query: ByNumber,
  ): Promise<Page<RejectView>> {
    return this.monitor.rejects(caller, key, query);
  }

  @Route('GET', 'output', {
    needs: 'read Task',
    summary: 'List what recent batches printed, newest first',
    returns: pageOf(outputSchema),
  })
  listOutput(
    @TheCaller() caller: Caller,
    @Param('task') key: string,
    @Query({ schema: byNumber }) query: ByNumber,
  ): Promise<Page<OutputView>> {
    return this.monitor.output(caller, key, query);
  }
}
