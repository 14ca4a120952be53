-- Worker pools.
ALTER TABLE "Tenant" ADD COLUMN "pools" TEXT[] DEFAULT ARRAY[]::TEXT[];
ALTER TABLE "Process" ADD COLUMN "pools" TEXT[] DEFAULT ARRAY['default']::TEXT[];
ALTER TABLE "Lease" ADD COLUMN "pools" TEXT[] DEFAULT ARRAY['default']::TEXT[];

ALTER TABLE "Datasource" ADD COLUMN "pool" TEXT;
CREATE INDEX "Datasource_pool_idx" ON "Datasource"("pool");

-- Answers hold tenants' rows, which stay out of the write-ahead log this way. A call that is lost is made again.
-- Tenants have no grant on it.
CREATE UNLOGGED TABLE "PoolCall" (
    "id" UUID NOT NULL,
    "tenantId" UUID NOT NULL,
    "pool" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "question" TEXT NOT NULL,
    "answer" TEXT,
    "worker" TEXT,
    "askedAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "callerSeenAt" TIMESTAMPTZ(3) DEFAULT CURRENT_TIMESTAMP,
    "workerSeenAt" TIMESTAMPTZ(3),

    CONSTRAINT "PoolCall_pkey" PRIMARY KEY ("id")
);
