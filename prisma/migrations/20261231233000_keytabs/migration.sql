-- Kerberos keytabs, sealed as passwords are.
ALTER TABLE "Datasource" ADD COLUMN "keytab" TEXT;
