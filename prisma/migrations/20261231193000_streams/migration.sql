-- Streaming tasks: their owners, their journal and their bounded history.
CREATE TYPE "StreamPhase" AS ENUM ('starting', 'running', 'backing_off', 'failed');

ALTER TABLE "Tenant" ADD COLUMN     "maxStreams" INTEGER NOT NULL DEFAULT 8;

ALTER TABLE "Task" ADD COLUMN     "isStream" BOOLEAN NOT NULL DEFAULT false;

ALTER TABLE "Publication" ADD COLUMN     "isStreamedOver" BOOLEAN NOT NULL DEFAULT false;

ALTER TABLE "Alert" ADD COLUMN     "taskId" UUID,
ALTER COLUMN "runId" DROP NOT NULL;

CREATE TABLE "Lease" (
    "id" UUID NOT NULL,
    "worker" TEXT NOT NULL,
    "places" INTEGER NOT NULL,
    "endsAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Lease_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Stream" (
    "taskId" UUID NOT NULL,
    "tenantId" UUID NOT NULL,
    "isWanted" BOOLEAN NOT NULL DEFAULT false,
    "mustRestart" BOOLEAN NOT NULL DEFAULT false,
    "accepted" TEXT,
    "leaseId" UUID,
    "epoch" INTEGER NOT NULL DEFAULT 0,
    "version" INTEGER,
    "basis" TEXT,
    "isTidy" BOOLEAN NOT NULL DEFAULT true,
    "phase" "StreamPhase" NOT NULL DEFAULT 'starting',
    "since" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "error" TEXT,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "retryAt" TIMESTAMPTZ(3),
    "alerted" TEXT,
    "backlogRows" DOUBLE PRECISION,
    "backlogBytes" DOUBLE PRECISION,
    "measuredAt" TIMESTAMPTZ(3),
    "waitingSince" TIMESTAMPTZ(3),
    "lastBatchAt" TIMESTAMPTZ(3),
    "maxLagRows" DOUBLE PRECISION,
    "maxLagBytes" DOUBLE PRECISION,
    "maxLagSeconds" DOUBLE PRECISION,
    "calmSeconds" DOUBLE PRECISION NOT NULL,
    "laggedAt" TIMESTAMPTZ(3),
    "lastBatch" INTEGER NOT NULL DEFAULT 0,
    "lastReject" INTEGER NOT NULL DEFAULT 0,
    "published" INTEGER NOT NULL DEFAULT 0,
    "failed" INTEGER NOT NULL DEFAULT 0,
    "rowsRead" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "rowsWritten" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "rowsRejected" DOUBLE PRECISION NOT NULL DEFAULT 0,

    CONSTRAINT "Stream_pkey" PRIMARY KEY ("taskId")
);

CREATE TABLE "StreamEntry" (
    "resource" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "taskId" UUID NOT NULL,
    "version" INTEGER NOT NULL,
    "entry" TEXT NOT NULL,
    "isPublishing" BOOLEAN NOT NULL,
    "isOpen" BOOLEAN NOT NULL,

    CONSTRAINT "StreamEntry_pkey" PRIMARY KEY ("resource","runId")
);

CREATE TABLE "StreamBatch" (
    "tenantId" UUID NOT NULL,
    "taskId" UUID NOT NULL,
    "number" INTEGER NOT NULL,
    "runId" TEXT NOT NULL,
    "version" INTEGER NOT NULL,
    "worker" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "rowsRead" DOUBLE PRECISION NOT NULL,
    "rowsWritten" DOUBLE PRECISION NOT NULL,
    "rowsRejected" DOUBLE PRECISION NOT NULL,
    "seconds" DOUBLE PRECISION,
    "endedAt" TIMESTAMPTZ(3) NOT NULL,
    "cursors" TEXT NOT NULL,
    "error" TEXT,
    "details" TEXT NOT NULL,
    "output" TEXT,

    CONSTRAINT "StreamBatch_pkey" PRIMARY KEY ("taskId","number")
);

CREATE TABLE "StreamReject" (
    "tenantId" UUID NOT NULL,
    "taskId" UUID NOT NULL,
    "number" INTEGER NOT NULL,
    "batch" INTEGER NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "origin" TEXT NOT NULL,
    "partition" INTEGER,
    "offset" TEXT NOT NULL,
    "reason" TEXT NOT NULL,

    CONSTRAINT "StreamReject_pkey" PRIMARY KEY ("taskId","number")
);

CREATE TABLE "StreamBucket" (
    "tenantId" UUID NOT NULL,
    "taskId" UUID NOT NULL,
    "unit" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "published" INTEGER NOT NULL DEFAULT 0,
    "failed" INTEGER NOT NULL DEFAULT 0,
    "rowsRead" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "rowsWritten" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "rowsRejected" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "backlogRows" DOUBLE PRECISION,
    "backlogBytes" DOUBLE PRECISION,

    CONSTRAINT "StreamBucket_pkey" PRIMARY KEY ("taskId","unit","at")
);

CREATE INDEX "Stream_tenantId_idx" ON "Stream"("tenantId");

CREATE INDEX "Stream_leaseId_idx" ON "Stream"("leaseId");

CREATE INDEX "StreamEntry_taskId_idx" ON "StreamEntry"("taskId");

CREATE UNIQUE INDEX "StreamBatch_taskId_runId_key" ON "StreamBatch"("taskId", "runId");

CREATE INDEX "StreamBucket_unit_at_idx" ON "StreamBucket"("unit", "at");

CREATE INDEX "Publication_resource_isStreamedOver_idx" ON "Publication"("resource", "isStreamedOver");

ALTER TABLE "Stream" ADD CONSTRAINT "Stream_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "Task"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "Stream" ADD CONSTRAINT "Stream_leaseId_fkey" FOREIGN KEY ("leaseId") REFERENCES "Lease"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "StreamEntry" ADD CONSTRAINT "StreamEntry_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "Stream"("taskId") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "StreamBatch" ADD CONSTRAINT "StreamBatch_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "Stream"("taskId") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "StreamReject" ADD CONSTRAINT "StreamReject_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "Stream"("taskId") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "StreamBucket" ADD CONSTRAINT "StreamBucket_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "Stream"("taskId") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "Alert" ADD CONSTRAINT "Alert_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "Task"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
-- A request may ask for a start or a stop. All else is written by workers.
ALTER TABLE "Stream" ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON "Stream" USING ("tenantId" = current_tenant());
GRANT SELECT, INSERT,
    UPDATE ("isWanted", "mustRestart", "accepted", "since", "maxLagRows", "maxLagBytes", "maxLagSeconds", "calmSeconds")
    ON "Stream" TO tidegate_tenant;

ALTER TABLE "Lease" ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON "Lease" USING (EXISTS (SELECT FROM "Stream" WHERE "leaseId" = "Lease"."id"));
GRANT SELECT ON "Lease" TO tidegate_tenant;

ALTER TABLE "StreamBatch" ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON "StreamBatch" USING ("tenantId" = current_tenant());
ALTER TABLE "StreamReject" ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON "StreamReject" USING ("tenantId" = current_tenant());
ALTER TABLE "StreamBucket" ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON "StreamBucket" USING ("tenantId" = current_tenant());
GRANT SELECT ON "StreamBatch", "StreamReject", "StreamBucket" TO tidegate_tenant;
