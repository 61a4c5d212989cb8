-- UNSAFE: fix the storage first; this directory can lose acknowledged commits
-- whatever is set. Below are the platform's safe settings, and nothing is
-- tuned.
--
-- UNSAFE: The directory lives in memory, so a sync there reaches no disk.
-- Choose a directory on the disk that will hold the database.
--
-- SQLite on linux, tmpfs (sample), from syncprobe. Fix the storage first: no
-- setting makes this directory safe.
-- Run this after opening each connection, outside a transaction. Written for
-- all of these versions: 3.12 and later 3.x.

-- A rollback journal on disk needs no shared memory. With OFF or MEMORY, a
-- crash can corrupt the database.
-- This is the default. Needs no restart; run it on every connection.
PRAGMA journal_mode = DELETE;

-- The safe value in every journal mode that is safe. With this journal, FULL
-- leaves the last step of a commit, the journal's removal, unsynced.
-- Price: A commit makes five syncs where the defaults make four.
-- Changes the default (FULL). Needs no restart; run it on every connection.
PRAGMA synchronous = EXTRA;

-- SQLite before 3.51.3 can, rarely, corrupt a database in WAL mode when two
-- connections write or checkpoint at once (the WAL-reset bug). Use 3.51.3 or
-- later, or the fixed 3.50.7 or 3.44.6, or write through one connection.
