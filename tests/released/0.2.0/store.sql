BEGIN TRANSACTION;
CREATE TABLE actions (
	pk INTEGER NOT NULL, 
	feature_pk INTEGER NOT NULL, 
	decision_pk INTEGER NOT NULL, 
	item TEXT NOT NULL, 
	viewer TEXT NOT NULL, 
	did TEXT NOT NULL, 
	differs BOOLEAN NOT NULL, 
	arrived BIGINT NOT NULL, 
	CONSTRAINT pk_actions PRIMARY KEY (pk), 
	CONSTRAINT fk_actions_decisions FOREIGN KEY(decision_pk) REFERENCES decisions (pk) ON DELETE CASCADE, 
	CONSTRAINT uq_actions_decision_pk_item_viewer UNIQUE (decision_pk, item, viewer)
);
INSERT INTO "actions" VALUES(1,1,2,'b','','skip',1,1798214248260326);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0008');
CREATE TABLE "answers" (
	pk INTEGER NOT NULL, 
	feature_pk INTEGER NOT NULL, 
	decision_pk INTEGER NOT NULL, 
	input_hash TEXT NOT NULL, 
	item TEXT NOT NULL, 
	is_viewer BOOLEAN NOT NULL, 
	person TEXT NOT NULL, 
	answer TEXT NOT NULL, 
	ruling BOOLEAN NOT NULL, 
	source TEXT NOT NULL, 
	why TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	verdict TEXT, 
	hidden BOOLEAN NOT NULL, 
	spot_rank DOUBLE, 
	drawn BOOLEAN NOT NULL, 
	state TEXT NOT NULL, 
	holds BOOLEAN NOT NULL, 
	note TEXT, 
	output_hash TEXT, 
	group_key TEXT, feature_version INTEGER, deferred_at BIGINT, reaffirmed_version INTEGER, 
	CONSTRAINT pk_answers PRIMARY KEY (pk), 
	CONSTRAINT uq_answers_pk_answer UNIQUE (pk, answer), 
	CONSTRAINT fk_answers_decisions FOREIGN KEY(decision_pk) REFERENCES decisions (pk) ON DELETE CASCADE, 
	CONSTRAINT ck_answers_answer CHECK (answer IN ('deferred', 'agreed', 'disagreed')), 
	CONSTRAINT uq_answers_decision_pk_is_viewer_item_person UNIQUE (decision_pk, is_viewer, item, person)
);
INSERT INTO "answers" VALUES(2,1,1,'04eb59745c684a65e92f1fbfd234dc9872c06cfebf3a75115132b3107554c364','t1',0,'ada','agreed',0,'api','shown',1798214248282838,'reply',0,NULL,0,'stands',0,NULL,NULL,NULL,1,NULL,NULL);
INSERT INTO "answers" VALUES(3,1,2,'ba584c9f7195846627124beb88200a356a11504ef97c8ae74735cec673e7a78f','a',1,'viewer','disagreed',0,'widget','unasked',1798214249318123,'reply',0,NULL,0,'reported',1,'Not for me.','add64a711db5f0ad289ab12bb060f8c3774d1439ff5304331c48fb9e559ad1bd','c3c0b1255884acc2a00660441d6f4e61',1,NULL,NULL);
INSERT INTO "answers" VALUES(4,1,1,'04eb59745c684a65e92f1fbfd234dc9872c06cfebf3a75115132b3107554c364','t2',0,'ada','disagreed',0,'api','near_line',1798214249426263,'skip',1,6.26502027091389468438e-01,0,'stands',1,'It asks how.',NULL,NULL,3,NULL,3);
INSERT INTO "answers" VALUES(5,2,3,'751163e80bc225e62f3535d2b7d0290425e44f27c9aa8bf927ed75ed0b287144','1',0,'ada','disagreed',0,'api','shown',1798214249435881,'5',0,NULL,0,'stands',1,NULL,NULL,NULL,1,NULL,NULL);
INSERT INTO "answers" VALUES(6,3,4,'751163e80bc225e62f3535d2b7d0290425e44f27c9aa8bf927ed75ed0b287144','1',0,'ada','disagreed',0,'api','shown',1798214249444779,NULL,0,NULL,0,'stands',1,NULL,NULL,NULL,1,NULL,NULL);
INSERT INTO "answers" VALUES(7,4,5,'40c47b469a58f3f3db9679ae06409e64e8b7108d8fe772d1150375388582b7df','1',0,'ada','disagreed',0,'api','shown',1798214249454725,NULL,0,NULL,0,'stands',1,NULL,NULL,NULL,1,NULL,NULL);
INSERT INTO "answers" VALUES(8,4,6,'4bceb792eab1056434759826b02c6903c4af183097c298d5649057b268eec5ee','1',1,'viewer','disagreed',0,'widget','unasked',1798214249459566,NULL,0,NULL,0,'reported',1,'Too long.','deec25bfbf68a8c6b834012bda8cb080940f50a34e06f5c1fd79560e2b0050f6','2afab0e436ad7f92c801858ef7f3498a',1,NULL,NULL);
CREATE TABLE cases (
	pk INTEGER NOT NULL, 
	feature_pk INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	why TEXT, 
	redacted BOOLEAN NOT NULL, 
	subjects TEXT NOT NULL, 
	decision_pk INTEGER, 
	input_hash TEXT, 
	item TEXT, 
	checks TEXT, 
	fault TEXT, 
	source TEXT, 
	shape TEXT, 
	at BIGINT, 
	note TEXT, feature_version INTEGER, reaffirmed_version INTEGER, replaces TEXT, 
	CONSTRAINT pk_cases PRIMARY KEY (pk), 
	CONSTRAINT ck_cases_state CHECK (state IN ('in_force', 'unconfirmed', 'withdrawn')), 
	CONSTRAINT fk_cases_decisions FOREIGN KEY(decision_pk) REFERENCES decisions (pk) DEFERRABLE INITIALLY DEFERRED, 
	CONSTRAINT fk_cases_features FOREIGN KEY(feature_pk) REFERENCES features (pk), 
	CONSTRAINT uq_cases_feature_pk_id UNIQUE (feature_pk, id)
);
INSERT INTO "cases" VALUES(1,1,'c_e1de173ace35aa494f56aa32','withdrawn','renamed',0,'48709af0cf45fa790dea791724263096',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(2,1,'c_f213e5af8781c04c520ec830','withdrawn','renamed',0,'48709af0cf45fa790dea791724263096',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(3,1,'c_1bac43150b18c7d2f5f6ec18','unconfirmed',NULL,0,'5f4f35c1d50f311a71ca5d971fe59841',2,'ba584c9f7195846627124beb88200a356a11504ef97c8ae74735cec673e7a78f','a','[{"op":"verdict","item":"a","is":"skip"}]','model','widget',NULL,1798214249318123,'Not for me.',1,NULL,NULL);
INSERT INTO "cases" VALUES(4,1,'c_eaed5c806d3df8d6e97f9563','in_force',NULL,0,'48709af0cf45fa790dea791724263096',1,'04eb59745c684a65e92f1fbfd234dc9872c06cfebf3a75115132b3107554c364','t1','[{"op":"verdict","item":"t1","is":"reply"}]',NULL,'pin','agreed',1798214248286096,NULL,NULL,NULL,'c_f213e5af8781c04c520ec830');
INSERT INTO "cases" VALUES(5,1,'c_d2f78807d834709c77f68e9a','in_force',NULL,0,'48709af0cf45fa790dea791724263096',1,'04eb59745c684a65e92f1fbfd234dc9872c06cfebf3a75115132b3107554c364','t2','[{"op":"verdict","item":"t2","is":"reply"}]','model','api',NULL,1798214249426263,'It asks how.',3,3,'c_e1de173ace35aa494f56aa32');
INSERT INTO "cases" VALUES(6,2,'c_405396fb6ddbc824c44592c6','in_force',NULL,0,'',3,'751163e80bc225e62f3535d2b7d0290425e44f27c9aa8bf927ed75ed0b287144','1','[{"op":"at_most","item":"1","is":"2"}]','model','api',NULL,1798214249435881,NULL,1,NULL,NULL);
INSERT INTO "cases" VALUES(7,3,'c_9fe0d11be247e4ddd4e10fad','in_force',NULL,0,'',4,'751163e80bc225e62f3535d2b7d0290425e44f27c9aa8bf927ed75ed0b287144','1','[{"op":"field","item":"1","name":"total","is":14.5},{"op":"has","item":"1","name":"tags","value":"late"}]','model','api',NULL,1798214249444779,NULL,1,NULL,NULL);
INSERT INTO "cases" VALUES(8,4,'c_6d5ab42e17459c26d0ecf8b8','in_force',NULL,0,'',5,'40c47b469a58f3f3db9679ae06409e64e8b7108d8fe772d1150375388582b7df','1','[{"op":"must","item":"1","any":["5 days"]}]','model','api',NULL,1798214249454725,NULL,1,NULL,NULL);
CREATE TABLE counts (
	feature_pk INTEGER NOT NULL, 
	labels_hash TEXT NOT NULL, 
	list TEXT NOT NULL, 
	labels TEXT NOT NULL, 
	count BIGINT NOT NULL, 
	item_count BIGINT NOT NULL, 
	hidden_count BIGINT NOT NULL, 
	CONSTRAINT pk_counts PRIMARY KEY (feature_pk, labels_hash), 
	CONSTRAINT fk_counts_features FOREIGN KEY(feature_pk) REFERENCES features (pk)
);
CREATE TABLE decisions (
	pk INTEGER NOT NULL, 
	feature_pk INTEGER NOT NULL, 
	version INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	status TEXT NOT NULL, 
	arrived BIGINT NOT NULL, 
	day INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	domain TEXT, 
	subject TEXT, 
	model TEXT, 
	attempts INTEGER NOT NULL, 
	item_count INTEGER NOT NULL, 
	hidden_count INTEGER NOT NULL, 
	seed TEXT NOT NULL, 
	answered BOOLEAN NOT NULL, 
	shown DOUBLE, 
	near_line DOUBLE, 
	spot_check DOUBLE, 
	meta_text TEXT, 
	output_text TEXT NOT NULL, 
	input_text TEXT NOT NULL, 
	CONSTRAINT pk_decisions PRIMARY KEY (pk), 
	CONSTRAINT ck_decisions_status CHECK (status IN ('ok', 'failed', 'invalid', 'prose_only')), 
	CONSTRAINT fk_decisions_versions FOREIGN KEY(feature_pk, version) REFERENCES versions (feature_pk, version), 
	CONSTRAINT uq_decisions_feature_pk_id UNIQUE (feature_pk, id)
);
INSERT INTO "decisions" VALUES(1,1,1,'one','ok',1798214248254035,20812,1798214248249937,'backend','user-1',NULL,1,2,1,'d59451d5c5837833',1,-83246.0,NULL,6.26502027091389468438e-01,NULL,'{"verdicts":{"t1":"comment","t2":"skip"}}','{"context":"first","items":[{"id":"t1","title":"Title of t1"},{"id":"t2","title":"Title of t2"}]}');
INSERT INTO "decisions" VALUES(2,1,1,'two','ok',1798214248260326,20812,1798214248259242,NULL,NULL,NULL,1,4,1,'dae7c8b68d5532d2',0,-83246.0,NULL,3.21951840038292858015e-01,NULL,'{"verdicts":{"a":"comment","b":"comment","c":"skip","e":"upvote"}}','{"context":"second","items":[{"id":"a","title":"Title of a"},{"id":"b","title":"Title of b"},{"id":"c","title":"Title of c"},{"id":"e","title":"Title of e"}]}');
INSERT INTO "decisions" VALUES(3,2,1,'one','ok',1798214249433541,20812,1798214249431922,NULL,NULL,NULL,1,1,0,'464ab235206ea225',1,-83246.0,NULL,NULL,NULL,'{"verdicts":{"1":"5"}}','{"items":[{"id":"1","title":"Title of 1"}]}');
INSERT INTO "decisions" VALUES(4,3,1,'one','ok',1798214249442304,20812,1798214249440475,NULL,NULL,NULL,1,1,0,'faf930d4ad4b2b76',1,-83246.0,NULL,NULL,NULL,'{"fields":{"1":{"tags":["paid"],"total":41.5}}}','{"items":[{"id":"1","title":"Title of 1"}]}');
INSERT INTO "decisions" VALUES(5,4,1,'one','ok',1798214249450865,20812,1798214249449286,NULL,NULL,NULL,1,1,0,'870ac57682e97866',1,-83246.0,NULL,NULL,NULL,'{"prose":"It takes 15 days."}','{"context":"one","items":[{"id":"1","title":"Title of 1"}]}');
INSERT INTO "decisions" VALUES(6,4,1,'two','ok',1798214249452604,20812,1798214249451894,NULL,NULL,NULL,1,1,0,'12f23aa28371d4c9',0,-83246.0,NULL,NULL,NULL,'{"prose":"It takes 15 days."}','{"context":"two","items":[{"id":"1","title":"Title of 1"}]}');
CREATE TABLE direction_visits (
	feature_pk INTEGER NOT NULL, 
	reviewer TEXT NOT NULL, 
	group_hash TEXT NOT NULL, 
	direction TEXT NOT NULL, 
	domain TEXT, 
	seen_at BIGINT NOT NULL, 
	deferred_at BIGINT, 
	CONSTRAINT pk_direction_visits PRIMARY KEY (feature_pk, reviewer, group_hash), 
	CONSTRAINT fk_direction_visits_features FOREIGN KEY(feature_pk) REFERENCES features (pk)
);
CREATE TABLE "disagreements" (
	answer_pk INTEGER NOT NULL, 
	answer TEXT NOT NULL, 
	expected TEXT, 
	"before" TEXT, 
	fault TEXT NOT NULL, 
	checks TEXT, 
	CONSTRAINT pk_disagreements PRIMARY KEY (answer_pk), 
	CONSTRAINT ck_disagreements_fault CHECK (fault IN ('model', 'rule')), 
	CONSTRAINT fk_disagreements_answers FOREIGN KEY(answer_pk, answer) REFERENCES answers (pk, answer) ON DELETE CASCADE, 
	CONSTRAINT ck_disagreements_answer CHECK (answer = 'disagreed'), 
	CONSTRAINT ck_disagreements_expectation CHECK ((checks IS NULL AND (expected IS NULL) <> ("before" IS NULL)) OR (checks IS NOT NULL AND checks <> '[]' AND expected IS NULL AND "before" IS NULL))
);
INSERT INTO "disagreements" VALUES(3,'disagreed','skip',NULL,'model',NULL);
INSERT INTO "disagreements" VALUES(4,'disagreed','reply',NULL,'model',NULL);
INSERT INTO "disagreements" VALUES(5,'disagreed',NULL,NULL,'model','[{"op":"at_most","item":"1","is":"2"}]');
INSERT INTO "disagreements" VALUES(6,'disagreed',NULL,NULL,'model','[{"op":"field","item":"1","name":"total","is":14.5},{"op":"has","item":"1","name":"tags","value":"late"}]');
INSERT INTO "disagreements" VALUES(7,'disagreed',NULL,NULL,'model','[{"op":"must","item":"1","any":["5 days"]}]');
CREATE TABLE erasures (
	subject_hash TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	CONSTRAINT pk_erasures PRIMARY KEY (subject_hash)
);
CREATE TABLE features (
	pk INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	created BIGINT NOT NULL, 
	CONSTRAINT pk_features PRIMARY KEY (pk), 
	CONSTRAINT uq_features_name UNIQUE (name)
);
INSERT INTO "features" VALUES(1,'threads',3,1798214248245121);
INSERT INTO "features" VALUES(2,'scores',1,1798214249429983);
INSERT INTO "features" VALUES(3,'invoices',1,1798214249438523);
INSERT INTO "features" VALUES(4,'replies',1,1798214249447307);
CREATE TABLE "keys" (
	pk INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	created BIGINT NOT NULL, 
	revoked BIGINT, 
	reach TEXT, 
	reviewer TEXT, 
	expires BIGINT, 
	CONSTRAINT pk_keys PRIMARY KEY (pk), 
	CONSTRAINT uq_keys_hash UNIQUE (hash), 
	CONSTRAINT ck_keys_role CHECK (role IN ('read', 'record', 'review', 'admin'))
);
INSERT INTO "keys" VALUES(1,'threads/bo','review','0f50b5ff05ff8972904c81776f90aed644fe678a340966e8b0de403b06f51654',1798214256042399,NULL,'threads','bo',1798819056042399);
INSERT INTO "keys" VALUES(2,'reader','read','3a1308e208aa9a42a647f52492eb8990741a0564f45b353f0e0adc3e1a04f89e',1798214256566831,NULL,'threads',NULL,NULL);
CREATE TABLE marks (
	pk INTEGER NOT NULL, 
	feature_pk INTEGER NOT NULL, 
	decision_pk INTEGER NOT NULL, 
	item TEXT NOT NULL, 
	because TEXT NOT NULL, 
	note_hash TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	note TEXT, 
	CONSTRAINT pk_marks PRIMARY KEY (pk), 
	CONSTRAINT fk_marks_decisions FOREIGN KEY(decision_pk) REFERENCES decisions (pk) ON DELETE CASCADE, 
	CONSTRAINT uq_marks_decision_pk_item_because_note_hash UNIQUE (decision_pk, item, because, note_hash)
);
INSERT INTO "marks" VALUES(1,1,2,'e','flagged','8326132842beeaa6007bea9bc5a23ccc',1798214249329568,'Odd.');
CREATE TABLE open_ranks (
	pk INTEGER NOT NULL, 
	feature_pk INTEGER NOT NULL, 
	arrived BIGINT NOT NULL, 
	day INTEGER NOT NULL, 
	shown DOUBLE, 
	near_line DOUBLE, 
	spot_check DOUBLE, 
	CONSTRAINT pk_open_ranks PRIMARY KEY (pk), 
	CONSTRAINT fk_open_ranks_decisions FOREIGN KEY(pk) REFERENCES decisions (pk) ON DELETE CASCADE
);
CREATE TABLE pins (
	pk INTEGER NOT NULL, 
	feature_pk INTEGER NOT NULL, 
	decision_pk INTEGER NOT NULL, 
	input_hash TEXT NOT NULL, 
	item TEXT NOT NULL, 
	shape TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	note TEXT, checks TEXT, 
	CONSTRAINT pk_pins PRIMARY KEY (pk), 
	CONSTRAINT fk_pins_decisions FOREIGN KEY(decision_pk) REFERENCES decisions (pk) ON DELETE CASCADE, 
	CONSTRAINT uq_pins_decision_pk_item UNIQUE (decision_pk, item)
);
INSERT INTO "pins" VALUES(1,1,1,'04eb59745c684a65e92f1fbfd234dc9872c06cfebf3a75115132b3107554c364','t1','agreed',1798214248286096,NULL,NULL);
CREATE TABLE renames (
	feature_pk INTEGER NOT NULL, 
	version INTEGER NOT NULL, 
	old TEXT NOT NULL, 
	new TEXT NOT NULL, 
	CONSTRAINT pk_renames PRIMARY KEY (feature_pk, version), 
	CONSTRAINT fk_renames_features FOREIGN KEY(feature_pk) REFERENCES features (pk)
);
INSERT INTO "renames" VALUES(1,2,'comment','reply');
CREATE TABLE report_counts (
	feature_pk INTEGER NOT NULL, 
	input_hash TEXT NOT NULL, 
	item TEXT NOT NULL, 
	group_key TEXT NOT NULL, 
	domain TEXT, 
	since BIGINT NOT NULL, 
	latest BIGINT NOT NULL, 
	viewers INTEGER NOT NULL, 
	direction TEXT NOT NULL, 
	verdict TEXT, 
	expected TEXT, 
	CONSTRAINT pk_report_counts PRIMARY KEY (feature_pk, input_hash, item, group_key), 
	CONSTRAINT fk_report_counts_features FOREIGN KEY(feature_pk) REFERENCES features (pk)
);
INSERT INTO "report_counts" VALUES(1,'ba584c9f7195846627124beb88200a356a11504ef97c8ae74735cec673e7a78f','a','c3c0b1255884acc2a00660441d6f4e61',NULL,1798214249318123,1798214249318123,1,'reply → skip','reply','skip');
INSERT INTO "report_counts" VALUES(4,'4bceb792eab1056434759826b02c6903c4af183097c298d5649057b268eec5ee','1','2afab0e436ad7f92c801858ef7f3498a',NULL,1798214249459566,1798214249459566,1,'note only',NULL,NULL);
CREATE TABLE report_totals (
	feature_pk INTEGER NOT NULL, 
	group_hash TEXT NOT NULL, 
	direction TEXT NOT NULL, 
	domain TEXT, 
	verdict TEXT, 
	expected TEXT, 
	item_count INTEGER NOT NULL, 
	viewers INTEGER NOT NULL, 
	latest BIGINT NOT NULL, 
	CONSTRAINT pk_report_totals PRIMARY KEY (feature_pk, group_hash), 
	CONSTRAINT fk_report_totals_features FOREIGN KEY(feature_pk) REFERENCES features (pk)
);
INSERT INTO "report_totals" VALUES(1,'eb4abcda3f3c7dc66bd7d549225fb503907edb87a236bdbdf673807ccd0330dd','',NULL,'comment','skip',1,1,1798214249318123);
INSERT INTO "report_totals" VALUES(1,'fd88b7a3e8a72971863ec15f30db437fcf22dd870d8beb3f7c9d1784ede32602','reply → skip',NULL,'reply','skip',1,1,1798214249318123);
INSERT INTO "report_totals" VALUES(4,'b1fc5a7536cbf6ccacedcbc7e9784d7070048792392dcf49421ee40443da98c6','note only',NULL,NULL,NULL,1,1,1798214249459566);
INSERT INTO "report_totals" VALUES(4,'eb4abcda3f3c7dc66bd7d549225fb503907edb87a236bdbdf673807ccd0330dd','',NULL,NULL,NULL,1,1,1798214249459566);
CREATE TABLE sealed_decisions (
	decision_pk INTEGER NOT NULL, 
	fingerprint TEXT NOT NULL, 
	CONSTRAINT pk_sealed_decisions PRIMARY KEY (decision_pk), 
	CONSTRAINT fk_sealed_decisions_decisions FOREIGN KEY(decision_pk) REFERENCES decisions (pk) ON DELETE CASCADE
);
CREATE TABLE secrets (
	number INTEGER NOT NULL, 
	secret TEXT NOT NULL, 
	created BIGINT NOT NULL, 
	CONSTRAINT pk_secrets PRIMARY KEY (number)
);
INSERT INTO "secrets" VALUES(1,'c14fac271fe7a6408f6f34f3a2cb6b127f26661a8dbcdd1fe2eaac1369f30df5',1798214249285288);
CREATE TABLE versions (
	feature_pk INTEGER NOT NULL, 
	version INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	definition TEXT NOT NULL, 
	CONSTRAINT pk_versions PRIMARY KEY (feature_pk, version), 
	CONSTRAINT fk_versions_features FOREIGN KEY(feature_pk) REFERENCES features (pk)
);
INSERT INTO "versions" VALUES(1,1,1798214248246693,'{"kind":"verdict","verdicts":["comment","upvote","skip"],"hidden":["skip"],"rule":"Comment when I can answer.","public_rule":null,"keep_days":30,"report_days":90}');
INSERT INTO "versions" VALUES(1,2,1798214249333416,'{"kind":"verdict","verdicts":["reply","upvote","skip"],"hidden":["skip"],"rule":"Comment when I can answer.","public_rule":null,"keep_days":30,"report_days":90}');
INSERT INTO "versions" VALUES(1,3,1798214249422339,'{"kind":"verdict","verdicts":["reply","upvote","skip"],"hidden":["skip"],"rule":"Reply when I can help.","public_rule":null,"keep_days":30,"report_days":90}');
INSERT INTO "versions" VALUES(2,1,1798214249430400,'{"kind":"verdict","verdicts":["1","2","3","4","5"],"ordered":true,"hidden":[],"rule":"Score from 1 to 5.","public_rule":null,"keep_days":30,"report_days":90}');
INSERT INTO "versions" VALUES(3,1,1798214249439035,'{"kind":"fields","verdicts":[],"fields":{"tags":{"choices":["paid","late"],"many":true},"total":{"type":"number"}},"hidden":[],"rule":"Copy the invoice.","public_rule":null,"keep_days":30,"report_days":90}');
INSERT INTO "versions" VALUES(4,1,1798214249447797,'{"kind":"text","verdicts":[],"hidden":[],"rule":"Refunds take 5 days.","public_rule":null,"keep_days":30,"report_days":90}');
CREATE INDEX ix_decisions_arrived ON decisions (feature_pk, arrived, pk);
CREATE INDEX ix_decisions_near_line ON decisions (feature_pk, answered, day, near_line, pk) WHERE near_line IS NOT NULL;
CREATE INDEX ix_decisions_shown ON decisions (feature_pk, answered, day, shown, pk) WHERE shown IS NOT NULL;
CREATE INDEX ix_decisions_spot_check ON decisions (feature_pk, answered, day, spot_check, pk) WHERE spot_check IS NOT NULL;
CREATE INDEX ix_decisions_subject ON decisions (subject) WHERE subject IS NOT NULL;
CREATE INDEX ix_decisions_unreviewable ON decisions (feature_pk, arrived, status) WHERE status <> 'ok';
CREATE INDEX ix_actions_differs ON actions (feature_pk, differs, arrived);
CREATE INDEX ix_cases_decision ON cases (decision_pk);
CREATE INDEX ix_cases_twins ON cases (feature_pk, input_hash, item);
CREATE INDEX ix_pins_twins ON pins (feature_pk, input_hash, item);
CREATE INDEX ix_open_ranks_shown ON open_ranks (feature_pk, day, shown, pk) WHERE shown IS NOT NULL;
CREATE INDEX ix_open_ranks_near_line ON open_ranks (feature_pk, day, near_line, pk) WHERE near_line IS NOT NULL;
CREATE INDEX ix_open_ranks_spot_check ON open_ranks (feature_pk, day, spot_check, pk) WHERE spot_check IS NOT NULL;
CREATE INDEX ix_answers_contested ON answers (feature_pk, at) WHERE state = 'contested';
CREATE INDEX ix_answers_deferred ON answers (feature_pk, person, at) WHERE answer = 'deferred';
CREATE INDEX ix_answers_undrawn ON answers (feature_pk, spot_rank) WHERE spot_rank IS NOT NULL;
CREATE INDEX ix_answers_twins ON answers (feature_pk, input_hash, item, is_viewer, person);
CREATE INDEX ix_answers_groups ON answers (feature_pk, input_hash, item, state, group_key, at) WHERE group_key IS NOT NULL;
CREATE INDEX ix_answers_notes ON answers (feature_pk, input_hash, item, state, group_key, at) WHERE group_key IS NOT NULL AND note IS NOT NULL;
CREATE INDEX ix_answers_seen ON answers (feature_pk, input_hash, output_hash, person) WHERE output_hash IS NOT NULL;
CREATE INDEX ix_sealed_decisions_fingerprint ON sealed_decisions (fingerprint);
CREATE INDEX ix_marks_recent ON marks (feature_pk, because, at);
CREATE INDEX ix_answers_reviewed ON answers (feature_pk, at) WHERE NOT is_viewer AND answer <> 'deferred';
CREATE UNIQUE INDEX ix_keys_name ON keys (name) WHERE revoked IS NULL AND reviewer IS NULL;
CREATE INDEX ix_report_counts_direction ON report_counts (feature_pk, direction, viewers DESC, since);
CREATE INDEX ix_answers_deferred_since ON answers (feature_pk, person) WHERE deferred_at IS NOT NULL;
CREATE INDEX ix_answers_reviewers ON answers (feature_pk, input_hash) WHERE NOT is_viewer;
CREATE INDEX ix_answers_unconfirmed ON answers (feature_pk, at) WHERE is_viewer AND state IN ('reported', 'contested');
COMMIT;
