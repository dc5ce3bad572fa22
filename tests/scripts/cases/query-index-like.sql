-- LIKE gives the same rows through an index, whatever the pattern starts with.
\set ECHO queries
CREATE TABLE word (w varchar(20) PRIMARY KEY);
INSERT INTO word VALUES (''), ('a'), ('ab'), ('ab%'), ('abc'), ('ac'), ('b'), ('é'), ('éa'), (U&'a\+10FFFF'), (U&'\+10FFFFz'), (U&'\D7FFx');
PREPARE find AS SELECT count(*) FROM word WHERE w LIKE $1;
EXECUTE find('ab%');
EXECUTE find('%');
EXECUTE find('');
EXECUTE find('a_');
EXECUTE find('ab\%');
EXECUTE find('é%');
EXECUTE find(U&'a\+10FFFF%');
EXECUTE find(U&'\D7FF%');
EXECUTE find(NULL);
SELECT count(*) FROM word WHERE w LIKE 'a%';
SELECT count(*) FROM word WHERE w LIKE '%z';
SELECT count(*) FROM word WHERE w LIKE 'b%' OR w LIKE 'ac%';
