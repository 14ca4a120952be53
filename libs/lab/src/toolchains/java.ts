import { delimiter, join } from 'node:path';
import { type Command, outputOf } from '../command.ts';
import type { Tool } from './tool.ts';

/** Maven and Spark prefer JAVA_HOME to PATH, so the lab does too. */
export function javaProgram(name: 'jar' | 'java' | 'keytool'): string {
  return process.env.JAVA_HOME ? join(process.env.JAVA_HOME, 'bin', name) : name;
}

export const java: Tool = {
  title: 'Java 17 or newer (a JDK)',
  aptPackage: 'default-jdk-headless',
  brewPackage: 'temurin@17',
  async isPresent() {
    const modules = await outputOf(javaProgram('java'), '--list-modules');
    return Number(/^jdk\.compiler@(\d+)/m.exec(modules)?.[1]) >= 17;
  },
};

export const PORTABLE_JVM_FLAGS = ['-Djava.net.preferIPv4Stack=true', '-Duser.timezone=UTC', '-Dfile.encoding=UTF-8'];
const QUICK_START_FLAGS = ['-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-Xms64m'];

/** Hides the settings by which a developer's shell points Hadoop programs at a real cluster. */
export function withoutClusterSettings(): NodeJS.ProcessEnv {
  const names = Object.keys(process.env).filter((name) =>
    /^(HADOOP|HIVE|METASTORE|PYSPARK|SPARK|TEZ|YARN)_/.test(name),
  );
  return Object.fromEntries(names.map((name) => [name, undefined]));
}

export interface Jvm {
  heapMb: number;
  classpath: string[];
  flags?: string[];
  env?: NodeJS.ProcessEnv;
}

export function javaCommand({ heapMb, classpath, flags = [], env }: Jvm, main: string, ...args: string[]): Command {
  const options = [...PORTABLE_JVM_FLAGS, ...QUICK_START_FLAGS, `-Xmx${heapMb}m`, ...flags];
  return {
    program: javaProgram('java'),
    args: [...options, '-cp', classpath.join(delimiter), main, ...args],
    env: { ...withoutClusterSettings(), ...env },
  };
}
