-- Named arguments, and functions whose columns the query lists.
\set ECHO queries
SELECT make_interval(days => 3), make_interval(1, secs => 1.5, hours := 2), make_date(day => 2, month => 1, year => 2024);
SELECT make_interval(days => 4), make_interval(mins => n) FROM generate_series(1, 2) n;
SELECT jsonb_set('{}', '{a}', '1', create_if_missing => false);
SELECT * FROM jsonb_path_query('{}', 'strict $.a', silent => true);
SELECT make_interval(fortnights => 1);
SELECT make_interval(1, years => 1);
SELECT make_interval(days => 1, 2);
SELECT make_interval(days => 1, days => 2);
SELECT make_date(year => 2024);
SELECT * FROM json_to_recordset('[{"a": 1, "b": "x", "c": [1, null], "d": {"z":  1}, "e": 1.25}, {"b": [1], "c": "{2}", "d": "s", "f": 0}]') AS t (a int, b text, c int[], d json, e numeric(3, 1));
SELECT * FROM jsonb_to_record('{"at": "2024-01-02T03:04:05Z", "m": [[1], [2]], "j": null}') AS (at timestamptz, m int[], j jsonb);
SELECT n, t.* FROM generate_series(1, 2) n, json_to_record(json_build_object('a', n)) t (a int8);
SELECT * FROM json_to_record(NULL) t (a int);
SELECT * FROM json_to_record('{"a": "x"}') t (a int);
SELECT * FROM json_to_record('{"a": 1}') t (a int[]);
SELECT * FROM json_to_record('{"a": "abc"}') t (a varchar(2));
SELECT * FROM json_to_record('[]') t (a int);
SELECT * FROM jsonb_to_recordset('[1]') t (a int);
SELECT * FROM json_to_record('{}');
SELECT json_to_record('{}');
SELECT * FROM generate_series(1, 2) t (a int);
