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
INSERT INTO "actions" VALUES(1,1,2,'b','','skip',1,1798174542501029);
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
INSERT INTO "answers" VALUES(1,1,1,'d6cb9fe48d98f1ae4c178fbd8d83ec19a69bcfe997c55ca11e0f81c38eda198a','t1',0,'ada','disagreed',0,'api','shown',1798174542527631,'comment',0,NULL,0,'stands',1,'A rant.');
INSERT INTO "answers" VALUES(2,1,1,'d6cb9fe48d98f1ae4c178fbd8d83ec19a69bcfe997c55ca11e0f81c38eda198a','t2',0,'ada','agreed',0,'api','unasked',1798174542545025,'skip',1,8.24737504834593737612e-01,0,'stands',0,NULL);
INSERT INTO "answers" VALUES(3,1,2,'f6c8357c945479469162a20579bb21fdedb4e3401790c25e7518b71c33b16ef7','c',1,'v1','disagreed',0,'widget','unasked',1798174542642076,'upvote',0,NULL,0,'reported',1,NULL);
INSERT INTO "answers" VALUES(4,2,3,'9ec29e6c9d9ea80dce8db8f2ee9c11ce25bf5f1b0d22a5b666d57da1eed6b81c','b',0,'ada','disagreed',0,'api','shown',1798174542656537,'include',0,NULL,0,'stands',1,NULL);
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
INSERT INTO "cases" VALUES(1,1,'c_4eb82a730dd3a17705e945d3','withdrawn','answer changed',0,'95fd2b1e93d3318e8f3673d6dcb43c72',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES(2,1,'c_9d8d4f8af447c4b75f71cc33','in_force',NULL,0,'95fd2b1e93d3318e8f3673d6dcb43c72',1,'d6cb9fe48d98f1ae4c178fbd8d83ec19a69bcfe997c55ca11e0f81c38eda198a','t1','[{"op":"verdict","item":"t1","is":"skip"}]','model','api',NULL,1798174542527631,'A rant.');
INSERT INTO "cases" VALUES(3,1,'c_b0be380580c86a37b2313ddc','in_force',NULL,0,'95fd2b1e93d3318e8f3673d6dcb43c72',1,'d6cb9fe48d98f1ae4c178fbd8d83ec19a69bcfe997c55ca11e0f81c38eda198a','t2','[{"op":"verdict","item":"t2","is":"skip"}]',NULL,'pin','ordinary day',1798174542555468,NULL);
INSERT INTO "cases" VALUES(4,1,'c_6de0c27579d807ea4dc8c203','unconfirmed',NULL,0,'f1dc6e2008ca78ae12a780950635d296',2,'f6c8357c945479469162a20579bb21fdedb4e3401790c25e7518b71c33b16ef7','c','[{"op":"verdict","item":"c","is":"comment"}]','model','widget',NULL,1798174542642076,NULL);
INSERT INTO "cases" VALUES(5,2,'c_a56651ff216fe60205450533','in_force',NULL,0,'',3,'9ec29e6c9d9ea80dce8db8f2ee9c11ce25bf5f1b0d22a5b666d57da1eed6b81c','b','[{"op":"before","item":"b","other":"a"}]','model','api',NULL,1798174542656537,NULL);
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
INSERT INTO "counts" VALUES(1,'7beb04f7af5da4223a0b5a70f30be81fd357d310ae300132cc740705e55645c4','decisions','{"day":"2026-12-25","domain":null,"version":1,"status":"ok","recovered":false}',1,2,1);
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
INSERT INTO "decisions" VALUES(1,1,2,'d','ok',1798174542497430,20812,1798174542497263,NULL,'user-42',NULL,1,2,1,'22c5487d89950409',1,-83246.0,NULL,8.24737504834593737612e-01,'{"a":1}','{"verdicts":{"t1":"comment","t2":"skip"}}','{"context":{"z":"\u0000\ud83d 信息","a":1000000000000000000000000000000},"items":[{"id":"t1","title":"Title of t1"},{"id":"t2","title":"Title of t2"}]}');
INSERT INTO "decisions" VALUES(2,1,2,'open','ok',1798174542501029,20812,1798174542500865,NULL,NULL,NULL,1,3,1,'6b19207bb9392f67',0,-83246.0,3.33333333333333314829e-01,2.17364602602376055795e-01,NULL,'{"verdicts":{"a":{"verdict":"skip","confidence":0.3333333333333333},"b":"upvote","c":"upvote"}}','{"context":"","items":[{"id":"a","title":"Title of a"},{"id":"b","title":"Title of b"},{"id":"c","title":"Title of c"}]}');
INSERT INTO "decisions" VALUES(3,2,1,'d','ok',1798174542653992,20812,1798174542653814,NULL,NULL,NULL,1,2,0,'99738be897690116',0,-83246.0,NULL,NULL,NULL,'{"selection":["a","b"]}','{"items":[{"id":"a","title":"Title of a"},{"id":"b","title":"Title of b"}]}');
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
INSERT INTO "disagreements" VALUES(1,'disagreed','skip',NULL,'model');
INSERT INTO "disagreements" VALUES(3,'disagreed','comment',NULL,'model');
INSERT INTO "disagreements" VALUES(4,'disagreed',NULL,'a','model');
CREATE TABLE erasures (
	subject_hash TEXT NOT NULL,
	at BIGINT NOT NULL,
	CONSTRAINT pk_erasures PRIMARY KEY (subject_hash)
);
INSERT INTO "erasures" VALUES('6e52f6e57142d99f53e4e2b51911f21c',1798174542376593);
CREATE TABLE features (
	pk INTEGER NOT NULL,
	name TEXT NOT NULL,
	version INTEGER NOT NULL,
	created BIGINT NOT NULL,
	CONSTRAINT pk_features PRIMARY KEY (pk),
	CONSTRAINT uq_features_name UNIQUE (name)
);
INSERT INTO "features" VALUES(1,'threads',2,1798174542426785);
INSERT INTO "features" VALUES(2,'brief',1,1798174542646776);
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
INSERT INTO "keys" VALUES(1,'ada','admin','no key has this hash',1798174542664312,NULL);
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
INSERT INTO "pins" VALUES(1,1,1,'d6cb9fe48d98f1ae4c178fbd8d83ec19a69bcfe997c55ca11e0f81c38eda198a','t2','ordinary day',1798174542555468,NULL);
CREATE TABLE secrets (
	number INTEGER NOT NULL,
	secret TEXT NOT NULL,
	created BIGINT NOT NULL,
	CONSTRAINT pk_secrets PRIMARY KEY (number)
);
INSERT INTO "secrets" VALUES(1,'an invented secret that only this test uses',0);
CREATE TABLE versions (
	feature_pk INTEGER NOT NULL,
	version INTEGER NOT NULL,
	at BIGINT NOT NULL,
	definition TEXT NOT NULL,
	CONSTRAINT pk_versions PRIMARY KEY (feature_pk, version),
	CONSTRAINT fk_versions_features FOREIGN KEY(feature_pk) REFERENCES features (pk)
);
INSERT INTO "versions" VALUES(1,1,1798174542434088,'{"kind":"verdict","verdicts":["comment","upvote","skip"],"hidden":["skip"],"rule":"Comment when I can answer.","public_rule":null,"keep_days":0}');
INSERT INTO "versions" VALUES(1,2,1798174542490123,'{"kind":"verdict","verdicts":["comment","upvote","skip"],"hidden":["skip"],"rule":"Comment when I can answer.","public_rule":null,"keep_days":30}');
INSERT INTO "versions" VALUES(2,1,1798174542647313,'{"kind":"selection","verdicts":["include","omit"],"hidden":["omit"],"rule":"Pick what needs me today.","public_rule":null,"keep_days":30}');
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
