# An upsert that waits for a key other than its arbiter does not hold the arbiter's meanwhile.

setup { CREATE TABLE member (id int PRIMARY KEY, mail text UNIQUE, visits int DEFAULT 0); }
teardown { DROP TABLE member; }

session a
setup { BEGIN; }
step a_id { INSERT INTO member VALUES (1, 'ash'); }
step a_mail { INSERT INTO member VALUES (2, 'birch'); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step update { INSERT INTO member VALUES (1, 'birch') ON CONFLICT (mail) DO UPDATE SET visits = 1; }
step nothing { INSERT INTO member VALUES (1, 'birch') ON CONFLICT (mail) DO NOTHING; }
teardown { SELECT * FROM member ORDER BY id; }

session c
step c_mail { INSERT INTO member VALUES (3, 'birch'); }

permutation a_id update a_mail a_commit
permutation a_id nothing a_mail a_rollback
permutation a_id update c_mail a_rollback
permutation a_id a_mail update a_commit
