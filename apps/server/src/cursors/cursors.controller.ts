import { Body, Controller, Param } from '@nestjs/common';
import { TheCaller, type Caller } from '../auth/caller.ts';
import { Route, TENANT_PATH } from '../http/route.ts';
import { cursorListSchema, resetSchema, type CursorList, type Reset } from './cursors.schemas.ts';
import { CursorsService } from './cursors.service.ts';

@Controller(`${TENANT_PATH}/tasks/:task/cursors`)
export class CursorsController {
  constructor(private readonly cursors: CursorsService) {}

  @Route('GET', '', { needs: 'read Task', summary: 'How far each target is loaded', returns: cursorListSchema })
  listCursors(@TheCaller() caller: Caller, @Param('task') key: string): Promise<CursorList> {
    return this.cursors.list(caller, key);
  }

  @Route('POST', 'reset', {
    needs: 'change Task',
    summary:
      'Move its cursors to a value, or to the beginning. A run that is reading meanwhile starts again; a stream must be stopped',
    returns: cursorListSchema,
  })
  resetCursors(
    @TheCaller() caller: Caller,
    @Param('task') key: string,
    @Body({ schema: resetSchema }) body: Reset,
  ): Promise<CursorList> {
    return this.cursors.reset(caller, key, body);
  }
}
