-- A store as format 1 wrote it. Every release must open it, so never edit this file.
PRAGMA application_id = 1364412484;
PRAGMA user_version = 1;
PRAGMA journal_mode = wal;
BEGIN TRANSACTION;
CREATE TABLE actions (
    number  INTEGER PRIMARY KEY,
    time    REAL NOT NULL,
    who     TEXT NOT NULL,
    kind    TEXT NOT NULL,
    details TEXT NOT NULL  -- a JSON object
);
INSERT INTO "actions" VALUES(1,1700001000.0,'ann','merge','{"records": [["eew", "w1"], ["old.csv", "r1"], ["usgs", "us1"], ["old.csv", "r3"]]}');
INSERT INTO "actions" VALUES(2,1700001000.0,'ann','pin','{"records": [["eew", "w1"]]}');
INSERT INTO "actions" VALUES(3,1700001000.0,'ann','split','{"records": [["eew", "w1"]], "from": [["old.csv", "r1"], ["old.csv", "r3"], ["usgs", "us1"]]}');
INSERT INTO "actions" VALUES(4,1700001000.0,'ann','undo','{"action": 3}');
CREATE TABLE aliases (alias TEXT NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (alias, seq)) WITHOUT ROWID;
INSERT INTO "aliases" VALUES('at9',3);
CREATE TABLE feeds (name TEXT PRIMARY KEY, last_received REAL NOT NULL) WITHOUT ROWID;
INSERT INTO "feeds" VALUES('feed',1700000800.0);
CREATE TABLE messages (
    number   INTEGER PRIMARY KEY,
    received REAL NOT NULL,
    feed     TEXT NOT NULL,
    rejected TEXT NOT NULL,  -- one reason a line, or empty
    payload  BLOB NOT NULL
);
INSERT INTO "messages" VALUES(1,1700000005.0,'feed','',X'7B227175616B657368616465223A312C22636174616C6F67223A22656577222C226576656E745F6964223A227731222C226F726967696E5F74696D65223A313730303030303030302E302C226C61746974756465223A33302E312C226C6F6E676974756465223A3130302E302C2264657074685F6B6D223A31302E302C226D61676E6974756465223A352E382C2273657269616C223A312C227761726E696E67223A747275657D');
INSERT INTO "messages" VALUES(6,1700000800.0,'feed','line 1: not JSON',X'7B6F6F7073');
CREATE TABLE reports (
    seq            INTEGER PRIMARY KEY,
    received       REAL NOT NULL,
    arrival        TEXT NOT NULL,  -- live, backfill or import
    catalog        TEXT NOT NULL,
    event_id       TEXT NOT NULL,
    origin_time    REAL,
    latitude       REAL,
    longitude      REAL,
    depth_km       REAL,
    magnitude      REAL,
    magnitude_type TEXT NOT NULL,
    place          TEXT NOT NULL,
    event_type     TEXT NOT NULL,
    agency         TEXT NOT NULL,
    updated_time   REAL,
    reviewed       INTEGER NOT NULL,
    aliases        TEXT NOT NULL,  -- a JSON list, or empty
    whole          TEXT NOT NULL   -- the report in Quakeshade's JSON, or empty if the columns say it all
);
INSERT INTO "reports" VALUES(1,1700000005.0,'live','eew','w1',1700000000.0,30.1,100.0,10.0,5.8,'','','earthquake','',NULL,0,'','{"quakeshade":1,"catalog":"eew","event_id":"w1","origin_time":1700000000.0,"latitude":30.1,"longitude":100.0,"depth_km":10.0,"magnitude":5.8,"serial":1,"warning":true}');
INSERT INTO "reports" VALUES(2,1700000008.0,'live','eew','w1',1700000000.0,30.0,100.0,10.0,6.9,'','四川','earthquake','',NULL,0,'','{"quakeshade":1,"catalog":"eew","event_id":"w1","origin_time":1700000000.0,"latitude":30.0,"longitude":100.0,"depth_km":10.0,"magnitude":6.9,"place":"四川","serial":2,"warning":true,"max_intensity":{"scale":"china","value":8.0}}');
INSERT INTO "reports" VALUES(3,1700000310.0,'backfill','usgs','us1',1700000002.0,30.0,100.0,10.0,7.1,'mww','','earthquake','us',1700000300.0,1,'["at9"]','');
INSERT INTO "reports" VALUES(4,1700000605.0,'live','eew','w2',1700000600.0,30.0,100.0,10.0,5.0,'','','earthquake','',NULL,0,'','{"quakeshade":1,"catalog":"eew","event_id":"w2","origin_time":1700000600.0,"latitude":30.0,"longitude":100.0,"depth_km":10.0,"magnitude":5.0,"serial":1,"warning":true}');
INSERT INTO "reports" VALUES(5,1700000605.0,'live','eew','w2',NULL,NULL,NULL,NULL,NULL,'','','earthquake','',NULL,0,'','{"quakeshade":1,"catalog":"eew","event_id":"w2","serial":2,"cancelled":true}');
INSERT INTO "reports" VALUES(6,1700000700.0,'import','old.csv','r1',1700000001.0,30.0,100.0,10.0,5.0,'','','earthquake','',NULL,0,'','');
INSERT INTO "reports" VALUES(7,1700000700.0,'import','old.csv','r3',1700000040.0,30.0,100.0,10.0,5.0,'','','earthquake','',NULL,0,'','');
INSERT INTO "reports" VALUES(8,1700000700.0,'import','old.csv','r2',1700000200.0,30.0,100.0,NULL,NULL,'','','quarry blast','',NULL,0,'','');
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "settings" VALUES('client_id','qs0123456789ab');
CREATE INDEX reports_by_id ON reports (event_id);
CREATE INDEX reports_by_origin ON reports (origin_time, catalog);
CREATE INDEX reports_by_receipt ON reports (received) WHERE arrival != 'import';
CREATE TRIGGER reports_never_change BEFORE UPDATE ON reports BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER reports_stay BEFORE DELETE ON reports BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER actions_never_change BEFORE UPDATE ON actions BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER actions_stay BEFORE DELETE ON actions BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE INDEX messages_by_receipt ON messages (received);
COMMIT;
