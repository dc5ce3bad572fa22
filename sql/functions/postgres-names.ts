/** What PostgreSQL 15 has built in, so that lacking it is "not supported" and not a typo. */

const names = new Set(
  `acldefault aclexplode armor arraycontained arraycontains arrayoverlap broadcast
  cash_words col_description convert crypt cume_dist current_query daterange dearmor
  decrypt decrypt_iv dense_rank dexp dlog1 dlog10 dround dtrunc encrypt encrypt_iv
  enum_first enum_last enum_range family first_value gen_salt getdatabaseencoding
  hashint2 hashint4 hashint8 host hostmask inet_client_addr inet_client_port
  inet_merge inet_same_family inet_server_addr inet_server_port int4range int8range
  isempty ishorizontal isparallel isperp isvertical json_array_element
  json_array_element_text json_object_field json_object_field_text json_to_tsvector
  jsonb_array_element jsonb_array_element_text jsonb_delete jsonb_object_field
  jsonb_object_field_text jsonb_path_exists_tz jsonb_path_match_tz
  jsonb_path_query_array_tz jsonb_path_query_first_tz jsonb_path_query_tz
  jsonb_to_tsvector lag last_value lead like loread lower_inc lower_inf lowrite
  makeaclitem masklen mxid_age netmask network notlike nth_value ntile numrange
  obj_description oidvectortypes parse_ident percent_rank querytree range_merge rank
  row_number row_security_active set_limit set_masklen setseed shobj_description
  show_limit show_trgm similar_escape strict_word_similarity textcat texteq textlen
  textlike timeofday timetz to_ascii to_regclass to_regcollation to_regnamespace
  to_regoper to_regoperator to_regproc to_regprocedure to_regrole tsrange tstzrange
  unistr upper_inc upper_inf uuid_generate_v1 uuid_generate_v1mc word_similarity
  xmlagg xmlcomment xmlexists xpath xpath_exists`.split(/\s+/),
);

/** Families of administrative, XML and text search functions. */
const families =
  /^(?:pgp?_|(?:int|float)[248]+(?:pl|mi|mul|div|eq|ne|[lg][te]|inc)$|lo_|txid_|ts_|brin_|gin_|xml_is_|has_\w+_privilege$|\w+_to_xml)/;

export function isPostgresFunctionName(name: string): boolean {
  return names.has(name) || families.test(name);
}

/** Forms that we lack of functions and operators that we have, as name and argument count. */
const overloads = new Set(['length/2', 'unnest/2', '~<~/2', '~<=~/2', '~>=~/2', '~>~/2']);

export function isMissingOverload(name: string, argumentCount: number): boolean {
  return overloads.has(`${name}/${argumentCount}`);
}
