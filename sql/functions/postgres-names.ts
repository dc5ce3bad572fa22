/** What PostgreSQL 15 has built in, so that lacking it is "not supported" and not a typo. */

const names = new Set(
  `abbrev acldefault aclexplode area armor array_to_tsvector arraycontained
  arraycontains arrayoverlap box broadcast cash_words center circle
  col_description convert crypt cume_dist current_query datemultirange daterange
  dearmor decrypt decrypt_iv dense_rank dexp diagonal diameter dlog1 dlog10 dround
  dtrunc encrypt encrypt_iv enum_first enum_last enum_range family first_value
  gen_salt get_current_ts_config getdatabaseencoding hashint2 hashint4 hashint8
  height host hostmask inet_client_addr inet_client_port inet_merge
  inet_same_family inet_server_addr inet_server_port int4multirange int4range
  int8multirange int8range isclosed isempty isopen json_array_element
  json_array_element_text json_object_field json_object_field_text
  json_to_tsvector jsonb_array_element jsonb_array_element_text jsonb_delete
  jsonb_object_field jsonb_object_field_text jsonb_path_exists_tz
  jsonb_path_match_tz jsonb_path_query_array_tz jsonb_path_query_first_tz
  jsonb_path_query_tz jsonb_to_tsvector lag last_value lead like line loread
  lower_inc lower_inf lowrite lseg macaddr8_set7bit makeaclitem masklen multirange
  mxid_age netmask network notlike npoints nth_value ntile nummultirange numnode
  numrange obj_description oidvectortypes parse_ident path pclose percent_rank
  phraseto_tsquery plainto_tsquery point polygon popen querytree radius range_agg
  range_intersect_agg range_merge rank row_number row_security_active set_masklen
  setseed setweight shobj_description similar_escape slope strip textcat texteq
  textlen textlike timeofday timetz to_ascii to_regclass to_regcollation
  to_regnamespace to_regoper to_regoperator to_regproc to_regprocedure to_regrole
  to_tsquery to_tsvector tsmultirange tsquery_phrase tsrange tstzmultirange
  tstzrange tsvector_to_array unistr upper_inc upper_inf uuid_generate_v1
  uuid_generate_v1mc websearch_to_tsquery width xmlagg xmlcomment xmlexists xpath
  xpath_exists set_limit show_limit show_trgm strict_word_similarity word_similarity`.split(/\s+/),
);

/** Families of administrative, XML and text search functions. */
const families =
  /^(?:pgp?_|(?:int|float)[248]+(?:pl|mi|mul|div|eq|ne|[lg][te]|inc)$|lo_|txid_|ts_|brin_|gin_|xml_is_|has_\w+_privilege$|\w+_to_xml)/;

export function isPostgresFunctionName(name: string): boolean {
  return names.has(name) || families.test(name);
}

/** Forms that we lack of functions and operators that we have, as name and argument count. */
const overloads = new Set(['length/2', 'unnest/2', '@@/2', '~<~/2', '~<=~/2', '~>=~/2', '~>~/2']);

export function isMissingOverload(name: string, argumentCount: number): boolean {
  return overloads.has(`${name}/${argumentCount}`);
}
