-- After a restore, no task runs until an operator releases it.
ALTER TABLE "Task" ADD COLUMN "isHeld" BOOLEAN NOT NULL DEFAULT false,
    ADD COLUMN "restoredAt" TIMESTAMPTZ(3);
