import { readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Command, run } from '../../command.ts';
import { ensureInstalled, type Software } from '../../install.ts';
import { LOOPBACK } from '../../ports.ts';
import { java, javaCommand, javaProgram } from '../../toolchains/java.ts';
import { installJars, maven } from '../../toolchains/maven.ts';

const JARS = { 'org.apache.kafka:kafka_2.13:4.4.0': [], 'org.slf4j:slf4j-simple:1.7.36': [] };
export const KEY_STORE_PASSWORD = 'lab-key-store';

/** Makes `NAME.p12`, and the same as `NAME.pem` and `NAME.key`. */
async function createCertificate(folder: string, name: string): Promise<void> {
  const store = join(folder, `${name}.p12`);
  const keytool = (...args: string[]): Promise<string> =>
    run({
      program: javaProgram('keytool'),
      args: [...args, '-alias', name, '-keystore', store, '-storepass', KEY_STORE_PASSWORD],
    });
  await keytool(
    '-genkeypair',
    '-keyalg',
    'EC',
    '-validity',
    '3650',
    '-dname',
    `CN=${name}`,
    '-ext',
    `SAN=ip:${LOOPBACK}`,
  );
  await keytool('-exportcert', '-rfc', '-file', join(folder, `${name}.pem`));
  const source = fileURLToPath(new URL('PrintKey.java', import.meta.url));
  const key = await run(javaCommand({ heapMb: 128, classpath: [folder] }, source, store, KEY_STORE_PASSWORD, name));
  await writeFile(join(folder, `${name}.key`), key);
}

export const kafkaSoftware: Software = {
  name: 'kafka',
  pins: JARS,
  tools: [java, maven],
  install: (folder) =>
    Promise.all([installJars(folder, JARS), createCertificate(folder, 'broker'), createCertificate(folder, 'client')]),
};

export const kafkaJars = (home: string): string => join(home, 'lib', '*');

/** The command that runs a Java source file with Kafka's own client. It is compiled once for each content. */
export async function kafkaProgram(source: string, ...args: string[]): Promise<Command> {
  const jars = kafkaJars(await ensureInstalled(kafkaSoftware));
  const main = basename(source, '.java');
  const classes = await ensureInstalled({
    name: `kafka-${main}`,
    pins: [JARS, await readFile(source, 'utf8')],
    tools: [java],
    install: (folder) =>
      run(
        javaCommand({ heapMb: 256, classpath: [jars] }, 'com.sun.tools.javac.Main', '-proc:none', '-d', folder, source),
      ),
  });
  const flags = ['-Dorg.slf4j.simpleLogger.defaultLogLevel=error'];
  return javaCommand({ heapMb: 768, classpath: [jars, classes], flags }, main, ...args);
}
