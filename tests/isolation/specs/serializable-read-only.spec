# A report must not show a state that no serial order has. Here it would: it sees the day closed, and
# not a receipt that is still to be booked on that day.

setup
{
  CREATE TABLE day (number int);
  CREATE TABLE receipt (id int PRIMARY KEY, day int);
  INSERT INTO day VALUES (1);
}
teardown { DROP TABLE day, receipt; }

session clerk
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step book { INSERT INTO receipt SELECT 1, number FROM day; }
step booked { COMMIT; }

session closer
step close { BEGIN ISOLATION LEVEL SERIALIZABLE; UPDATE day SET number = 2; COMMIT; }

session auditor
step report { BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY; SELECT number, (SELECT count(*) FROM receipt) FROM day; COMMIT; }

permutation book close report booked
permutation book report booked close
