CREATE EXTENSION IF NOT EXISTS btree_gist;
ALTER TABLE bookings ADD CONSTRAINT no_overlap
  EXCLUDE USING gist (berth_id WITH =, stay WITH &&)
  WHERE (state IN ('held', 'confirmed', 'arrived'));
