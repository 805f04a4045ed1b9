#pragma once

#include <string_view>

namespace booth {

/// The catalogue's part of the spool's second format.
///
/// A plain data set has the number 0. A group's `last` only grows, so no number is given out twice.
/// A job has a claim on each name that it uses, `held` while it runs, and kept with its changes
/// afterwards, for a restart. A file is wanted while a piece or a change names it; then it
/// is litter until it has been removed. `imports` counts the files of `booth catalog import`.
inline constexpr std::string_view catalog_tables = R"sql(
CREATE TABLE dataset_group (
  name TEXT PRIMARY KEY, last INTEGER NOT NULL, generations INTEGER NOT NULL,
  most INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE dataset (
  name TEXT NOT NULL, number INTEGER NOT NULL, type TEXT NOT NULL, shape TEXT, extension TEXT,
  bytes INTEGER NOT NULL, stamp TEXT NOT NULL, job INTEGER, job_name TEXT, step TEXT,
  written INTEGER NOT NULL, PRIMARY KEY (name, number)) WITHOUT ROWID;
CREATE TABLE dataset_piece (
  name TEXT NOT NULL, number INTEGER NOT NULL, position INTEGER NOT NULL, file TEXT NOT NULL,
  bytes INTEGER NOT NULL, PRIMARY KEY (name, number, position)) WITHOUT ROWID;
CREATE INDEX dataset_piece_by_file ON dataset_piece (file);

CREATE TABLE dataset_claim (
  job INTEGER NOT NULL, name TEXT NOT NULL, held TEXT, seen BLOB NOT NULL,
  PRIMARY KEY (job, name)) WITHOUT ROWID;
CREATE INDEX dataset_claim_held ON dataset_claim (name) WHERE held IS NOT NULL;
CREATE TABLE dataset_change (
  id INTEGER PRIMARY KEY, job INTEGER NOT NULL, step INTEGER NOT NULL, file TEXT,
  change BLOB NOT NULL);
CREATE INDEX dataset_change_by_job ON dataset_change (job, step);
CREATE INDEX dataset_change_by_file ON dataset_change (file) WHERE file IS NOT NULL;

CREATE TABLE dataset_litter (id INTEGER PRIMARY KEY AUTOINCREMENT, file TEXT NOT NULL);
CREATE TABLE dataset_imports (imports INTEGER NOT NULL);
INSERT INTO dataset_imports VALUES (0);

CREATE VIEW datasets AS
  SELECT name, nullif(number, 0) AS generation, type, shape, bytes, job, job_name, step,
         strftime('%Y-%m-%d %H:%M:%f', written / 1e3, 'unixepoch') AS written
    FROM dataset;
CREATE VIEW dataset_groups AS SELECT name, generations, most AS "limit" FROM dataset_group;
)sql";

}  // namespace booth
