-- A form is either text in `form`, or a zstd frame in `compressed` with an empty `form`.
ALTER TABLE forms DROP COLUMN compressed;
ALTER TABLE forms ADD COLUMN compressed BLOB;

CREATE TRIGGER frame_added AFTER INSERT ON forms WHEN new.compressed IS NOT NULL
    BEGIN UPDATE totals SET form_bytes = form_bytes + length(new.compressed); END;
CREATE TRIGGER frame_dropped AFTER DELETE ON forms WHEN old.compressed IS NOT NULL
    BEGIN UPDATE totals SET form_bytes = form_bytes - length(old.compressed); END;
