-- What this release adds to format 1. The release that wrote that format works on beside it.

-- That release inserts four values, and a generated column takes none.
ALTER TABLE forms ADD COLUMN compressed BLOB GENERATED ALWAYS AS (NULL);

ALTER TABLE totals ADD COLUMN evicted_results INTEGER NOT NULL DEFAULT 0;
ALTER TABLE totals ADD COLUMN evicted_forms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE totals ADD COLUMN form_count INTEGER NOT NULL DEFAULT 0;
ALTER TABLE totals ADD COLUMN form_bytes INTEGER NOT NULL DEFAULT 0;
-- When the forms' epoch began, and the bytes that have been written in it.
ALTER TABLE totals ADD COLUMN epoch_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE totals ADD COLUMN epoch_bytes INTEGER NOT NULL DEFAULT 0;
-- How many of the payload files the sweeps have looked at, in this pass over their folder.
ALTER TABLE totals ADD COLUMN swept_files INTEGER NOT NULL DEFAULT 0;

UPDATE totals SET (form_count, form_bytes) =
    (SELECT count(*), coalesce(sum(octet_length(form)), 0) FROM forms);
CREATE TRIGGER form_added AFTER INSERT ON forms BEGIN
    UPDATE totals SET form_count = form_count + 1, form_bytes = form_bytes + octet_length(new.form);
END;
CREATE TRIGGER form_dropped AFTER DELETE ON forms BEGIN
    UPDATE totals SET form_count = form_count - 1, form_bytes = form_bytes - octet_length(old.form);
END;
