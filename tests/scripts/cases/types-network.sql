-- inet, cidr and macaddr
SELECT v::inet, v::inet::text, v::inet::cidr, host(v::inet), family(v::inet), masklen(v::inet)
FROM unnest('{192.168.1.5,192.168.1.5/24,10.1/8,0.0.0.0/0,::,::1,::1.2.3.4,::ffff:1.2.3.4,2001:DB8:0:0:1:0:0:1/64,1:0:0:2:0:0:0:3,1:0:2:3:4:5:6:0,fe80::/10,100:0:0:10::}'::text[]) v;
SELECT v::cidr FROM unnest('{10,10.1,128,192.168.1,192.168.1.0/25,224,240,10.1.2.3,2001:db8::/32}'::text[]) v;
SELECT '192.168.1.5/24'::cidr;
SELECT '1.2.3'::inet;
SELECT '1.2.3.256'::inet;
SELECT '1.2.3.4/33'::inet;
SELECT '1::2::3'::inet;
SELECT 'fe80::1%eth0'::inet;
SELECT ''::inet;
SELECT network(v), netmask(v), hostmask(v), broadcast(v), ~v, set_masklen(v, 8), set_masklen(v::cidr, 8), v + 300, v - 1
FROM unnest('{192.168.1.5/24,2001:db8::5/64}'::inet[]) v;
SELECT '255.255.255.255'::inet + 1;
SELECT '10.0.1.0'::inet - '10.0.0.1'::inet, '10.1.2.3'::inet & '255.255.0.0', '10.1.2.3/8'::inet | '0.0.0.255/16', inet_merge('10.0.1.0/24', '10.0.2.9');
SELECT '::1'::inet - '10.0.0.1'::inet;
CREATE TABLE hosts (address inet PRIMARY KEY, net cidr, hardware macaddr UNIQUE, others inet[]);
INSERT INTO hosts VALUES ('10.0.0.1', '10.0.0.0/8', '08-00-2B-01-02-03', '{::1,1.1.1.1/8}'), ('10.0.0.1/8', NULL, '0800.2b01.0204', NULL),
  ('10.0.0.0/9', '10.0.0.0/9', '08002b:010205', '{}'), ('::1', '::/0', '8:0:2b:1:2:6', NULL), ('9.255.0.1', '9.0.0.0/8', '08002b010207', NULL);
INSERT INTO hosts (address) VALUES ('10.0.0.1/32');
INSERT INTO hosts (address, hardware) VALUES ('1.1.1.1', '08:00:2b:01:02');
SELECT * FROM hosts ORDER BY address;
SELECT address, address << net, address <<= net, net >> address, net >>= '10.0.0.0/8', address && '10.128.0.0/9', address = net FROM hosts ORDER BY hardware;
SELECT address FROM hosts WHERE address > '10.0.0.0/9' ORDER BY 1;
SELECT min(address), max(address), max(net), to_json(min(address)) FROM hosts;
\d hosts
COPY (SELECT * FROM hosts ORDER BY 1) TO STDOUT;
