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
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE answers (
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
	CONSTRAINT pk_answers PRIMARY KEY (pk), 
	CONSTRAINT ck_answers_answer CHECK (answer IN ('deferred', 'agreed', 'disagreed')), 
	CONSTRAINT fk_answers_decisions FOREIGN KEY(decision_pk) REFERENCES decisions (pk) ON DELETE CASCADE, 
	CONSTRAINT uq_answers_decision_pk_item_is_viewer_person UNIQUE (decision_pk, item, is_viewer, person), 
	CONSTRAINT uq_answers_pk_answer UNIQUE (pk, answer)
);
INSERT INTO "answers" VALUES(1,1,1,'f51319a7322b6a57ea8d5b8fde7ea9eb42cf94f8698d2af9c09b6c965af378f5','t1',1,'v1','disagreed',0,'widget','unasked',1798199097393217,'comment',0,NULL,0,'reported',1,'At first.');
INSERT INTO "answers" VALUES(2,1,2,'f51319a7322b6a57ea8d5b8fde7ea9eb42cf94f8698d2af9c09b6c965af378f5','t1',1,'v1','disagreed',0,'widget','unasked',1798199097414004,'comment',0,NULL,0,'reported',1,'In the end.');
INSERT INTO "answers" VALUES(3,1,3,'f51319a7322b6a57ea8d5b8fde7ea9eb42cf94f8698d2af9c09b6c965af378f5','t1',1,'v1','deferred',0,'widget','unasked',1798199097434657,'comment',0,NULL,0,'receipt',0,NULL);
INSERT INTO "answers" VALUES(4,1,4,'bab5546735849e1ec9bd1cd7ba1650f8c9abcfb4768a124594cf577dd08f121f','t1',1,'v1','disagreed',0,'widget','unasked',1798199097448603,'comment',0,NULL,0,'reported',1,NULL);
INSERT INTO "answers" VALUES(5,1,5,'bab5546735849e1ec9bd1cd7ba1650f8c9abcfb4768a124594cf577dd08f121f','t1',1,'v1','agreed',0,'widget','unasked',1798199097467257,'comment',0,NULL,0,'receipt',0,NULL);
INSERT INTO "answers" VALUES(6,1,6,'04cac76b3e2d9a13a5a6418b65aedefc16823beb1e815357331a73ed477b43ab','t1',0,'ada','agreed',0,'api','shown',1798199097477671,'comment',0,NULL,0,'stands',0,NULL);
INSERT INTO "answers" VALUES(7,1,6,'04cac76b3e2d9a13a5a6418b65aedefc16823beb1e815357331a73ed477b43ab','t1',1,'v1','disagreed',0,'widget','unasked',1798199097490158,'comment',0,NULL,0,'dismissed',0,NULL);
INSERT INTO "answers" VALUES(8,1,7,'d5140c41c95496789477911f4ed37524e54a3718090e5cbcd8eae204e7f50ef4','t1',1,'v1','disagreed',0,'widget','unasked',1798199097503619,'comment',0,NULL,0,'stands',1,'From the east.');
INSERT INTO "answers" VALUES(9,1,8,'d5140c41c95496789477911f4ed37524e54a3718090e5cbcd8eae204e7f50ef4','t1',0,'ada','disagreed',0,'api','reported',1798199097516627,'comment',0,NULL,0,'stands',1,NULL);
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
	note TEXT, 
	CONSTRAINT pk_cases PRIMARY KEY (pk), 
	CONSTRAINT ck_cases_state CHECK (state IN ('in_force', 'unconfirmed', 'withdrawn')), 
	CONSTRAINT fk_cases_decisions FOREIGN KEY(decision_pk) REFERENCES decisions (pk) DEFERRABLE INITIALLY DEFERRED, 
	CONSTRAINT fk_cases_features FOREIGN KEY(feature_pk) REFERENCES features (pk), 
	CONSTRAINT uq_cases_feature_pk_id UNIQUE (feature_pk, id)
);
INSERT INTO "cases" VALUES(1,1,'c_6131bd24eff3afd914ef57ca','withdrawn','contested',0,'f1dc6e2008ca78ae12a780950635d296',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(2,1,'c_ae0030781d8388e2d7646b1e','withdrawn','contested',0,'f1dc6e2008ca78ae12a780950635d296',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(3,1,'c_903b12443bea99c26f3ffaec','in_force',NULL,0,'f1dc6e2008ca78ae12a780950635d296',8,'d5140c41c95496789477911f4ed37524e54a3718090e5cbcd8eae204e7f50ef4','t1','[{"op":"verdict","item":"t1","is":"skip"}]','model','widget',NULL,1798199097503619,'From the east.');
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
INSERT INTO "decisions" VALUES(1,1,1,'changed 1','ok',1798199097384923,20812,1798199097303140,NULL,'v1',NULL,1,2,1,'59be92531ba28b4f',0,-83246.0,NULL,5.70605952243041780747e-01,NULL,'{"verdicts":{"t1":"comment","t2":"skip"}}','{"context":"changed","items":[{"id":"t1","title":"Title of t1"},{"id":"t2","title":"Title of t2"}]}');
INSERT INTO "decisions" VALUES(2,1,1,'changed 2','ok',1798199097413541,20812,1798199097407497,NULL,'v1',NULL,1,2,1,'722d7276d6680d97',0,-83246.0,NULL,3.6547075369613069018e-01,NULL,'{"verdicts":{"t1":"comment","t2":"skip"}}','{"context":"changed","items":[{"id":"t1","title":"Title of t1"},{"id":"t2","title":"Title of t2"}]}');
INSERT INTO "decisions" VALUES(3,1,1,'changed 3','ok',1798199097425054,20812,1798199097424929,NULL,NULL,NULL,1,2,1,'4290bf021f3087a3',0,-83246.0,NULL,7.99549449853598215298e-01,NULL,'{"verdicts":{"t1":"comment","t2":"skip"}}','{"context":"changed","items":[{"id":"t1","title":"Title of t1"},{"id":"t2","title":"Title of t2"}]}');
INSERT INTO "decisions" VALUES(4,1,1,'relented 1','ok',1798199097448218,20812,1798199097440846,NULL,'v1',NULL,1,2,1,'b227d9c4d4c6821c',0,-83246.0,NULL,8.5694355221463691663e-01,NULL,'{"verdicts":{"t1":"comment","t2":"skip"}}','{"context":"relented","items":[{"id":"t1","title":"Title of t1"},{"id":"t2","title":"Title of t2"}]}');
INSERT INTO "decisions" VALUES(5,1,1,'relented 2','ok',1798199097456420,20812,1798199097456316,NULL,NULL,NULL,1,2,1,'4343d83d2d4f2d9d',0,-83246.0,NULL,3.84621052418957332097e-01,NULL,'{"verdicts":{"t1":"comment","t2":"skip"}}','{"context":"relented","items":[{"id":"t1","title":"Title of t1"},{"id":"t2","title":"Title of t2"}]}');
INSERT INTO "decisions" VALUES(6,1,1,'since','ok',1798199097471251,20812,1798199097471145,NULL,NULL,NULL,1,2,1,'2fe9224e6ed8c251',0,-83246.0,NULL,8.91705319543113161806e-01,NULL,'{"verdicts":{"t1":"comment","t2":"skip"}}','{"context":"since","items":[{"id":"t1","title":"Title of t1"},{"id":"t2","title":"Title of t2"}]}');
INSERT INTO "decisions" VALUES(7,1,1,'east','ok',1798199097503269,20812,1798199097499614,'east','v1',NULL,1,2,1,'94d0022775fc9676',0,-83246.0,NULL,2.36051698485749084088e-01,NULL,'{"verdicts":{"t1":"comment","t2":"skip"}}','{"context":"domains","items":[{"id":"t1","title":"Title of t1"},{"id":"t2","title":"Title of t2"}]}');
INSERT INTO "decisions" VALUES(8,1,1,'west','ok',1798199097510720,20812,1798199097510591,'west',NULL,NULL,1,2,1,'0315e9bf7e39aa50',0,-83246.0,NULL,3.03535784990898505064e-01,NULL,'{"verdicts":{"t1":"comment","t2":"skip"}}','{"context":"domains","items":[{"id":"t1","title":"Title of t1"},{"id":"t2","title":"Title of t2"}]}');
CREATE TABLE disagreements (
	answer_pk INTEGER NOT NULL, 
	answer TEXT NOT NULL, 
	expected TEXT, 
	"before" TEXT, 
	fault TEXT NOT NULL, 
	CONSTRAINT pk_disagreements PRIMARY KEY (answer_pk), 
	CONSTRAINT ck_disagreements_answer CHECK (answer = 'disagreed'), 
	CONSTRAINT ck_disagreements_fault CHECK (fault IN ('model', 'rule')), 
	CONSTRAINT ck_disagreements_expectation CHECK ((expected IS NULL) <> ("before" IS NULL)), 
	CONSTRAINT fk_disagreements_answers FOREIGN KEY(answer_pk, answer) REFERENCES answers (pk, answer) ON DELETE CASCADE
);
INSERT INTO "disagreements" VALUES(1,'disagreed','upvote',NULL,'model');
INSERT INTO "disagreements" VALUES(2,'disagreed','skip',NULL,'model');
INSERT INTO "disagreements" VALUES(4,'disagreed','skip',NULL,'model');
INSERT INTO "disagreements" VALUES(7,'disagreed','skip',NULL,'model');
INSERT INTO "disagreements" VALUES(8,'disagreed','skip',NULL,'model');
INSERT INTO "disagreements" VALUES(9,'disagreed','skip',NULL,'model');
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
INSERT INTO "features" VALUES(1,'threads',1,1798199097276936);
CREATE TABLE keys (
	pk INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	created BIGINT NOT NULL, 
	revoked BIGINT, 
	CONSTRAINT pk_keys PRIMARY KEY (pk), 
	CONSTRAINT ck_keys_role CHECK (role IN ('record', 'review', 'admin')), 
	CONSTRAINT uq_keys_hash UNIQUE (hash)
);
CREATE TABLE pins (
	pk INTEGER NOT NULL, 
	feature_pk INTEGER NOT NULL, 
	decision_pk INTEGER NOT NULL, 
	input_hash TEXT NOT NULL, 
	item TEXT NOT NULL, 
	shape TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	note TEXT, 
	CONSTRAINT pk_pins PRIMARY KEY (pk), 
	CONSTRAINT fk_pins_decisions FOREIGN KEY(decision_pk) REFERENCES decisions (pk) ON DELETE CASCADE, 
	CONSTRAINT uq_pins_decision_pk_item UNIQUE (decision_pk, item)
);
CREATE TABLE secrets (
	number INTEGER NOT NULL, 
	secret TEXT NOT NULL, 
	created BIGINT NOT NULL, 
	CONSTRAINT pk_secrets PRIMARY KEY (number)
);
CREATE TABLE versions (
	feature_pk INTEGER NOT NULL, 
	version INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	definition TEXT NOT NULL, 
	CONSTRAINT pk_versions PRIMARY KEY (feature_pk, version), 
	CONSTRAINT fk_versions_features FOREIGN KEY(feature_pk) REFERENCES features (pk)
);
INSERT INTO "versions" VALUES(1,1,1798199097285237,'{"kind":"verdict","verdicts":["comment","upvote","skip"],"hidden":["skip"],"rule":"Comment when I can answer.","public_rule":null,"keep_days":30}');
CREATE UNIQUE INDEX ix_keys_name ON keys (name) WHERE revoked IS NULL;
CREATE INDEX ix_decisions_arrived ON decisions (feature_pk, arrived, pk);
CREATE INDEX ix_decisions_near_line ON decisions (feature_pk, answered, day, near_line, pk) WHERE near_line IS NOT NULL;
CREATE INDEX ix_decisions_shown ON decisions (feature_pk, answered, day, shown, pk) WHERE shown IS NOT NULL;
CREATE INDEX ix_decisions_spot_check ON decisions (feature_pk, answered, day, spot_check, pk) WHERE spot_check IS NOT NULL;
CREATE INDEX ix_decisions_subject ON decisions (subject) WHERE subject IS NOT NULL;
CREATE INDEX ix_decisions_unreviewable ON decisions (feature_pk, arrived, status) WHERE status <> 'ok';
CREATE INDEX ix_actions_differs ON actions (feature_pk, differs, arrived);
CREATE INDEX ix_answers_contested ON answers (feature_pk, at) WHERE state = 'contested';
CREATE INDEX ix_answers_deferred ON answers (feature_pk, person, at) WHERE answer = 'deferred';
CREATE INDEX ix_answers_reported ON answers (feature_pk, at) WHERE state = 'reported';
CREATE INDEX ix_answers_twins ON answers (feature_pk, input_hash, item);
CREATE INDEX ix_answers_undrawn ON answers (feature_pk, spot_rank) WHERE spot_rank IS NOT NULL;
CREATE INDEX ix_cases_decision ON cases (decision_pk);
CREATE INDEX ix_cases_twins ON cases (feature_pk, input_hash, item);
CREATE INDEX ix_pins_twins ON pins (feature_pk, input_hash, item);
COMMIT;
