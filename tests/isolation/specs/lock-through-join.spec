# A locking clause reaches every table under a view or subquery, and what they compute follows the
# newest rows.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, shelf int, price int, stock int);
  CREATE TABLE shelf (id int PRIMARY KEY, label text);
  INSERT INTO item VALUES (1, 1, 10, 2), (2, 2, 20, 3), (3, 7, 30, 0);
  INSERT INTO shelf VALUES (1, 'top'), (2, 'low');
  CREATE VIEW valued AS SELECT id, shelf, price * stock AS worth, price / stock AS unused FROM item;
  CREATE VIEW placed AS SELECT v.id, worth + 1 AS bid, upper(label) AS label FROM valued v JOIN shelf s ON s.id = v.shelf;
  CREATE VIEW guarded WITH (security_barrier) AS SELECT id, price + 1 AS gross FROM item WHERE stock > 0;
}
teardown { DROP VIEW guarded, placed, valued; DROP TABLE item, shelf; }

session a
setup { BEGIN; }
step reprice { UPDATE item SET price = 100 WHERE id = 1; }
step sell_out { UPDATE item SET stock = 0 WHERE id = 1; }
step reshelve { UPDATE item SET shelf = 2 WHERE id = 1; }
step relabel { UPDATE shelf SET label = 'high' WHERE id = 1; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step computed { SELECT id, worth FROM valued WHERE worth < 100 ORDER BY id FOR UPDATE; }
step joined { SELECT * FROM placed WHERE id = 1 FOR UPDATE; }
step skipping { SELECT * FROM placed ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED; }
step impatient { SELECT * FROM placed FOR SHARE NOWAIT; }
step barrier { SELECT * FROM guarded WHERE id = 1 FOR UPDATE; }
step outer { SELECT v.id, worth, s.* FROM valued v LEFT JOIN (SELECT id, label || '!' AS cry, 1 AS one FROM shelf) s ON s.id = v.shelf ORDER BY v.id FOR UPDATE OF v; }
step lateral { SELECT i.id, t.* FROM item i LEFT JOIN LATERAL (SELECT label, coalesce(i.price, 0) + s.id AS sum FROM shelf s WHERE s.id = i.shelf) t ON true ORDER BY i.id FOR UPDATE OF i; }
step lateral_limit { SELECT i.id, price, t.* FROM item i, LATERAL (SELECT i.price + s.id AS sum FROM shelf s ORDER BY s.id LIMIT 1) t WHERE i.id = 1 FOR UPDATE OF i; }
step aliased { SELECT j.price, j.label FROM (item JOIN shelf s (shelf) USING (shelf)) j WHERE price = 10 FOR UPDATE; }
step inner_clause { SELECT * FROM (SELECT id, price FROM item FOR UPDATE) i WHERE price = 10; }
step sorted { SELECT * FROM (SELECT id, -price AS debt FROM item ORDER BY price) i WHERE id = 1 FOR UPDATE; }
step b_commit { COMMIT; }

session c
step free { SELECT ARRAY(SELECT id FROM item ORDER BY id FOR UPDATE SKIP LOCKED) AS items, ARRAY(SELECT id FROM shelf ORDER BY id FOR UPDATE SKIP LOCKED) AS shelves; }

permutation reprice computed a_commit free b_commit
permutation sell_out computed a_commit b_commit
permutation reprice joined a_commit free b_commit
permutation relabel joined a_commit b_commit
permutation reshelve joined a_commit free b_commit
permutation relabel skipping a_commit free b_commit
permutation relabel impatient a_commit b_commit
permutation reprice barrier a_commit free b_commit
permutation sell_out barrier a_commit b_commit
permutation reprice outer a_commit free b_commit
permutation reshelve outer a_commit b_commit
permutation reprice lateral a_commit b_commit
permutation reshelve lateral a_commit b_commit
permutation reprice lateral_limit a_commit b_commit
permutation relabel aliased a_commit free b_commit
permutation sell_out inner_clause a_commit free b_commit
permutation reprice inner_clause a_commit free b_commit
permutation reprice sorted a_commit free b_commit
