#!/usr/bin/env node
import { createRequire } from 'node:module';
import { TidegateError } from '@tidegate/job';
import { Command, CommanderError } from 'commander';
import { EXIT_CODES, planCommand, runCommand, type JobFlags, type RunFlags } from './commands.ts';
import type { CursorFlags } from './cursor-command.ts';
import { collect } from './input.ts';
import { renderError } from './output/report.ts';
import type { RemoteFlags } from './remote/connect.ts';
import type { ApplyFlags } from './remote/task-files.ts';
import type { TriggerFlags } from './remote/trigger.ts';
import type { ReleaseFlags } from './restore-commands.ts';
import type { ConvertFlags } from './seatunnel/convert-command.ts';
import {
  migrateCommand,
  openApiCommand,
  resetPasswordCommand,
  rotateKeysCommand,
  serveCommand,
  verifyAuditCommand,
  type DataFlags,
  type ServeFlags,
} from './server-commands.ts';

// This file runs from the bundle in dist/.
const { version } = createRequire(import.meta.url)('../package.json') as { version: string };

const program = new Command('tidegate')
  .version(version)
  .description('Loads data, and publishes it only once it is checked against its source.')
  .exitOverride();

function jobCommand(name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .argument('<file>', 'the job: YAML, JSON, or a SeaTunnel or Waterdrop file')
    .option('-i, --variable <name=value>', 'a parameter of the job; repeatable', collect)
    .option('--connections <file>', 'connections by name or by type, for jobs that carry none')
    .option(
      '--state <folder>',
      'where cursors, unfinished runs and past appends are recorded (default: ~/.local/state/tidegate)',
    )
    .option('--json', 'print one JSON object on stdout; of a stream, one for each batch');
}

jobCommand('run', 'run a job; a stream runs until SIGINT or SIGTERM')
  .option('--append-again', 'allow an append that was already published')
  .option('--only-failed', 'of a job with `tables`: run only those that its last run did not load')
  .option('--compare', 'reload the key ranges that differ from the source, in place of following the cursor')
  .option('--compare-only', 'check whether any key range differs, and load nothing')
  .option('--accept-schema', "accept and remember changes of the source's columns that would stop the run")
  .addHelpText('after', EXIT_CODES)
  .action(async (file: string, flags: RunFlags) => void (process.exitCode = await runCommand(file, flags)));

jobCommand('plan', 'show the mapping, the route and every statement, without writing').action(
  async (file: string, flags: JobFlags) => void (process.exitCode = await planCommand(file, flags)),
);

jobCommand('cursor', 'show how far an incremental job or a stream has loaded')
  .option('--reset', 'let the next run read as a first run does')
  .option('--to <value>', 'let the next run go on from this value')
  .option('--target <table>', 'only the cursor of this target')
  .action(
    async (file: string, flags: CursorFlags) =>
      void (process.exitCode = await (await import('./cursor-command.ts')).cursorCommand(file, flags)),
  );

program
  .command('convert')
  .description('print the native job of a SeaTunnel or Waterdrop file, without its passwords')
  .argument('<files...>', 'one file, or several with --out')
  .option('-o, --out <folder>', 'write a job and a report for each file into this folder')
  .option('--force', 'replace jobs that the folder holds')
  .option('-i, --variable <name=value>', 'write this value into the job; other variables become parameters', collect)
  .option('--connections <file>', 'the Hive server and NameNodes that the files leave out')
  .addHelpText('after', '\nExit codes: 0 every file converts, 2 one is refused.')
  .action(
    async (files: string[], flags: ConvertFlags) =>
      void (process.exitCode = (await import('./seatunnel/convert-command.ts')).convertCommand(files, flags)),
  );

program
  .command('launchers')
  .description('print a folder with start-waterdrop.sh, seatunnel.sh and the like, to serve as SEATUNNEL_HOME')
  .argument('[folder]', "where to make one (default: print the package's own)")
  .action(
    async (folder: string | undefined) =>
      void (process.exitCode = (await import('./launchers/home.ts')).homeCommand(folder)),
  );

program
  .command('launch', { hidden: true })
  .arguments('<script> [args...]')
  .action(
    async (script: string, args: string[]) =>
      void (process.exitCode = await (await import('./launchers/launch.ts')).launchCommand(script, args)),
  );

// Loaded on demand, so that `run` does not pay for the API's client.
const trigger = (): Promise<typeof import('./remote/trigger.ts')> => import('./remote/trigger.ts');
const taskFiles = (): Promise<typeof import('./remote/task-files.ts')> => import('./remote/task-files.ts');

function remoteCommand(name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .option('--url <url>', 'the server (default: TIDEGATE_URL, or http://127.0.0.1:4780)')
    .option('--tenant <slug>', 'refuse a token of any other tenant')
    .addHelpText('after', '\nThe API token is read from TIDEGATE_TOKEN.');
}

remoteCommand('trigger', "start a run of a server's task")
  .argument('<task>', 'its name')
  .option('--date <date>', 'a date or time in the interval to load (default: the last complete interval)')
  .option('-i, --variable <name=value>', 'a parameter of the task; repeatable', collect)
  .option('--wait', 'follow the run to its end, and cancel it if this command is terminated')
  .option('--key <key>', 'a repeat with this key joins the same run, or restarts it if it failed')
  .option('--append-again', 'allow an append that was already published')
  .option('--compare', 'reload the key ranges that differ from the source, in place of following the cursor')
  .option('--compare-only', 'check whether any key range differs, and load nothing')
  .option('--priority <number>', "from -100 to 100 (default: the task's)")
  .option('--json', 'print one JSON object on stdout')
  .addHelpText('after', EXIT_CODES)
  .action(
    async (task: string, flags: TriggerFlags) =>
      void (process.exitCode = await (await trigger()).triggerCommand(task, flags)),
  );

remoteCommand('export', "print a server's tasks as YAML").action(
  async (flags: RemoteFlags) => void (process.exitCode = await (await taskFiles()).exportCommand(flags)),
);

remoteCommand('apply', 'create or update tasks on a server, all or none')
  .argument('<files...>', 'task files, each with one task or several')
  .option('--dry-run', 'show what would change, and change nothing')
  .option('--force', 'also replace edits that were made on the server since the export')
  .action(
    async (files: string[], flags: ApplyFlags) =>
      void (process.exitCode = await (await taskFiles()).applyCommand(files, flags)),
  );

function platformCommand(name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .option(
      '--data <folder>',
      "the server's data folder (default: ~/.local/share/tidegate; for root, /var/lib/tidegate)",
    );
}

platformCommand('serve', 'run the platform')
  .option('--role <roles...>', 'any of api, scheduler and worker (default: all)')
  .option('--port <number>', 'default: 4780')
  .option('--host <address>', 'default: 127.0.0.1')
  .action(async (flags: ServeFlags) => void (process.exitCode = await serveCommand(flags)));

program
  .command('demo')
  .description('run the platform with real sample servers, tasks and history')
  .option('--data <folder>', "default: the server's data folder, with -demo added to its name")
  .option('--port <number>', 'default: 4780')
  .action(
    async (flags: ServeFlags) => void (process.exitCode = await (await import('./demo/command.ts')).demoCommand(flags)),
  );

platformCommand('migrate', "bring the database up to this version's schema, as serve does").action(
  async (flags: DataFlags) => void (process.exitCode = await migrateCommand(flags)),
);

const restores = (): Promise<typeof import('./restore-commands.ts')> => import('./restore-commands.ts');

platformCommand('backup', 'save the database, but not the keys; servers may be running')
  .argument('<file>', 'or - for stdout')
  .action(
    async (file: string, flags: DataFlags) =>
      void (process.exitCode = await (await restores()).backupCommand(file, flags)),
  );

platformCommand('restore', 'fill an empty database from a backup; its tasks are then held')
  .argument('<file>', 'or - for stdin')
  .action(
    async (file: string, flags: DataFlags) =>
      void (process.exitCode = await (await restores()).restoreCommand(file, flags)),
  );

platformCommand('hold', 'hold every task, after a disk or a machine was set back to a snapshot').action(
  async (flags: DataFlags) => void (process.exitCode = await (await restores()).heldCommand(flags, { all: true })),
);

platformCommand('held', 'list the tasks that are held since a restore').action(
  async (flags: DataFlags) => void (process.exitCode = await (await restores()).heldCommand(flags)),
);

platformCommand('release', 'let held tasks run again')
  .argument('[tasks...]', 'each as TENANT/TASK (default: all that are safe to repeat)')
  .option('--targets-checked', 'also tasks that append or were publishing: their targets agree with the backup')
  .action(
    async (tasks: string[], flags: ReleaseFlags) =>
      void (process.exitCode = await (await restores()).releaseCommand(tasks, flags)),
  );

platformCommand('verify-audit', 'check that no audit event was altered or removed')
  .option('--head <tenant=hash>', 'a head from an earlier verdict, which must still be there; repeatable', collect)
  .action(async (flags: DataFlags) => void (process.exitCode = await verifyAuditCommand(flags)));

platformCommand('rotate-keys', 'seal every stored secret with a new key').action(
  async (flags: DataFlags) => void (process.exitCode = await rotateKeysCommand(flags)),
);

platformCommand('reset-password', 'print a link with which someone sets a new password')
  .argument('<email>')
  .action(
    async (email: string, flags: DataFlags) => void (process.exitCode = await resetPasswordCommand(email, flags)),
  );

program
  .command('openapi')
  .description("print the API's description")
  .action(async () => void (process.exitCode = await openApiCommand()));

// A closed pipe, as after `| head`, must not end a run in the middle of publishing.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof TidegateError) process.stderr.write(renderError(error, process.stderr));
  else if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
  if (process.exitCode !== 0 && program.args[0] === 'trigger' && process.argv.includes('--json'))
    (await trigger()).reportMisuse(error.message);
}
