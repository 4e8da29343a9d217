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
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0009');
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
	group_key TEXT, feature_version INTEGER, deferred_at BIGINT, reaffirmed_version INTEGER, said_at BIGINT DEFAULT '0' NOT NULL, read_at BIGINT DEFAULT '0' NOT NULL, outcome TEXT DEFAULT 'waiting' NOT NULL, 
	CONSTRAINT pk_answers PRIMARY KEY (pk), 
	CONSTRAINT fk_answers_decisions FOREIGN KEY(decision_pk) REFERENCES decisions (pk) ON DELETE CASCADE, 
	CONSTRAINT ck_answers_answer CHECK (answer IN ('deferred', 'agreed', 'disagreed')), 
	CONSTRAINT uq_answers_pk_answer UNIQUE (pk, answer), 
	CONSTRAINT uq_answers_decision_pk_is_viewer_item_person UNIQUE (decision_pk, is_viewer, item, person)
);
INSERT INTO "answers" VALUES(1,1,1,'928ad46b11803422a3e1ca58eb308cd02165a3c5a3aa5d0567cf34713305beda','t1',0,'ada','disagreed',0,'api','near_line',1798711130593167,'skip',1,3.03161505487371196743e-01,0,'stands',1,NULL,NULL,NULL,1,NULL,NULL,1798711130578000,1798711130593167,'waiting');
INSERT INTO "answers" VALUES(2,1,1,'928ad46b11803422a3e1ca58eb308cd02165a3c5a3aa5d0567cf34713305beda','t2',0,'ada','agreed',0,'api','shown',1798711130615214,'comment',0,NULL,0,'stands',0,NULL,NULL,NULL,1,NULL,NULL,1798711130615000,1798711130615214,'waiting');
INSERT INTO "answers" VALUES(3,2,2,'74b07e6f2a2e34ab424aba8c1ccf6bc3a33c936ebdbd032161e38253abf805c1','1',0,'ada','agreed',0,'api','shown',1798711130667018,NULL,0,NULL,0,'stands',0,NULL,NULL,NULL,1,NULL,NULL,1798711130666000,1798711130667018,'waiting');
INSERT INTO "answers" VALUES(4,3,3,'a8b95ee6921baa2ef0b3a633ce9522f877aaa16fa45ee7d04d7ba9493a9f5e8e','1',0,'ada','disagreed',0,'api','shown',1798711130673940,NULL,0,NULL,0,'stands',1,NULL,NULL,NULL,1,NULL,NULL,1798711130673940,1798711130673940,'waiting');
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
INSERT INTO "cases" VALUES(1,1,'c_57e60cad4e3197ba7bf82b09','in_force',NULL,0,'95fd2b1e93d3318e8f3673d6dcb43c72',1,'928ad46b11803422a3e1ca58eb308cd02165a3c5a3aa5d0567cf34713305beda','t1','[{"op":"verdict","item":"t1","is":"comment"}]','model','api',NULL,1798711130593167,NULL,1,NULL,NULL);
INSERT INTO "cases" VALUES(2,1,'c_94a3fa9e7ba5959bc7e42ddc','in_force',NULL,0,'95fd2b1e93d3318e8f3673d6dcb43c72',1,'928ad46b11803422a3e1ca58eb308cd02165a3c5a3aa5d0567cf34713305beda','t2','[{"op":"verdict","item":"t2","is":"comment"}]',NULL,'pin','agreed',1798711130642676,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(3,2,'c_ffe233e17e8b0248a7f04dd7','in_force',NULL,0,'95fd2b1e93d3318e8f3673d6dcb43c72',2,'74b07e6f2a2e34ab424aba8c1ccf6bc3a33c936ebdbd032161e38253abf805c1','1','[{"op":"field","item":"1","name":"total","is":"17"}]',NULL,'pin','agreed',1798711130671732,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(4,3,'c_f2ea2d403bc777d9c65d202f','in_force',NULL,0,'95fd2b1e93d3318e8f3673d6dcb43c72',3,'a8b95ee6921baa2ef0b3a633ce9522f877aaa16fa45ee7d04d7ba9493a9f5e8e','1','[{"op":"must","item":"1","any":["cancel it?"]},{"op":"not_called","item":"1","tool":"cancel"}]','model','api',NULL,1798711130673940,NULL,1,NULL,NULL);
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
INSERT INTO "decisions" VALUES(1,1,1,'d_1a2cb89b6026b894b72bb523ac9','ok',1798711130524444,20818,1798711129602621,NULL,'user-42',NULL,1,3,2,'6481cb001880be32',1,-83270.0,NULL,2.36528308169907081071e-01,NULL,'{"verdicts":{"t1":"skip","t2":"comment","t3":"skip"}}','{"items":[{"id":"t1","title":"Retries double my bill","posted":"2026-12-23"},{"id":"t2","title":"How do I cache?","posted":"2026-12-23"},{"id":"t3","title":"My desk","posted":"2026-12-23"}],"types":{"items":{"note":{"each":{"type":"app:Thread","parts":{"posted":{"type":"datetime.date"}}}}},"arguments":{"api_key":{"left_out":"a credential"}}}}');
INSERT INTO "decisions" VALUES(2,2,1,'d_1a2cb89b9ac16a3579095ad4d34','ok',1798711130562001,20818,1798711130540092,NULL,'user-42',NULL,1,1,0,'e1c183f9261e7b39',1,-83270.0,NULL,NULL,NULL,'{"fields":{"1":{"total":"17","summary":"One line."}}}','{"items":[{"id":"1","scan":"data:application/pdf;base64,JVBERi0xLjQgaW52ZW50ZWQ="}],"types":{"arguments":{"scan":{"type":"demur.File","details":[["bytes","",0],{}]}}}}');
INSERT INTO "decisions" VALUES(3,3,1,'d_1a2cb89b9c6142c9f6dc2a930c0','ok',1798711130574982,20818,1798711130566052,NULL,'user-42',NULL,1,1,0,'f40313792cbc11c1',1,-83270.0,NULL,NULL,NULL,'{"prose":"It was due on 24 December, and is cancelled from 24 December.","calls":[{"tool":"cancel","arguments":{"order_id":"A1"}}]}','{"context":{"due":"2026-12-24","tool_results":[{"tool":"cancel","arguments":{"order_id":"A1"},"result":"2026-12-24"}]},"items":[{"id":"1","message":"Where is my order?","order_id":"A1"}],"types":{"kept":{"due":{"type":"datetime.date"},"tool_results":{"parts":{"0":{"parts":{"result":{"type":"datetime.date"}}}}}}}}');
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
INSERT INTO "disagreements" VALUES(1,'disagreed','comment',NULL,'model',NULL);
INSERT INTO "disagreements" VALUES(4,'disagreed',NULL,NULL,'model','[{"op":"must","item":"1","any":["cancel it?"]},{"op":"not_called","item":"1","tool":"cancel"}]');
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
INSERT INTO "features" VALUES(1,'threads',1,1798711130504527);
INSERT INTO "features" VALUES(2,'invoices',1,1798711130546141);
INSERT INTO "features" VALUES(3,'support',1,1798711130567242);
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
INSERT INTO "keys" VALUES(1,'ci','read','1d39cc40285b17b523416e4443d35f2e02be76349cd64124ffd428cb156ab37a',1798711131206939,NULL,NULL,NULL,NULL);
CREATE TABLE last_said (
	feature_pk INTEGER NOT NULL, 
	about_hash TEXT NOT NULL, 
	viewer_hash TEXT, 
	at BIGINT NOT NULL, 
	CONSTRAINT pk_last_said PRIMARY KEY (feature_pk, about_hash), 
	CONSTRAINT fk_last_said_features FOREIGN KEY(feature_pk) REFERENCES features (pk)
);
INSERT INTO "last_said" VALUES(1,'bb95342f8e3033380c247536d363925e',NULL,1798711130631000);
INSERT INTO "last_said" VALUES(2,'8f399ce58b6ab7fa270bfeeb085113c9',NULL,1798711130671000);
CREATE TABLE losses (
	feature_pk INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	calls INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	CONSTRAINT pk_losses PRIMARY KEY (feature_pk, id), 
	CONSTRAINT fk_losses_features FOREIGN KEY(feature_pk) REFERENCES features (pk)
);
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
INSERT INTO "open_ranks" VALUES(1,1,1798711130524444,20818,NULL,NULL,2.36528308169907081071e-01);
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
INSERT INTO "pins" VALUES(1,1,1,'928ad46b11803422a3e1ca58eb308cd02165a3c5a3aa5d0567cf34713305beda','t2','agreed',1798711130642676,NULL,NULL);
INSERT INTO "pins" VALUES(2,2,2,'74b07e6f2a2e34ab424aba8c1ccf6bc3a33c936ebdbd032161e38253abf805c1','1','agreed',1798711130671732,NULL,NULL);
CREATE TABLE renames (
	feature_pk INTEGER NOT NULL, 
	version INTEGER NOT NULL, 
	old TEXT NOT NULL, 
	new TEXT NOT NULL, 
	CONSTRAINT pk_renames PRIMARY KEY (feature_pk, version), 
	CONSTRAINT fk_renames_features FOREIGN KEY(feature_pk) REFERENCES features (pk)
);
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
INSERT INTO "secrets" VALUES(1,'9a48bfcdeb1cae5168de8b575c277b822c7a77ba5de6fc5a636a88f85f507309',1798711130683194);
CREATE TABLE versions (
	feature_pk INTEGER NOT NULL, 
	version INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	definition TEXT NOT NULL, 
	CONSTRAINT pk_versions PRIMARY KEY (feature_pk, version), 
	CONSTRAINT fk_versions_features FOREIGN KEY(feature_pk) REFERENCES features (pk)
);
INSERT INTO "versions" VALUES(1,1,1798711130505778,'{"kind":"verdict","verdicts":["comment","skip"],"hidden":["skip"],"rule":"Answer questions.","public_rule":null,"keep_days":30,"report_days":90}');
INSERT INTO "versions" VALUES(2,1,1798711130546555,'{"kind":"fields","verdicts":[],"fields":{"total":{"type":"decimal"},"summary":{"type":"text"}},"hidden":[],"rule":"Read the total.","public_rule":null,"keep_days":30,"report_days":90}');
INSERT INTO "versions" VALUES(3,1,1798711130567597,'{"kind":"text","verdicts":[],"tools":{"cancel":["order_id"]},"hidden":[],"rule":"Ask before you cancel.","public_rule":null,"keep_days":30,"report_days":90}');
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
CREATE INDEX ix_answers_undrawn ON answers (feature_pk, spot_rank) WHERE spot_rank IS NOT NULL;
CREATE INDEX ix_answers_deferred ON answers (feature_pk, person, at) WHERE answer = 'deferred';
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
