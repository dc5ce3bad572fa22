/**
 * The catalogs of things that Latchkey cannot hold, such as triggers, policies and partitions. They
 * are empty, and their functions find nothing. Built-in casts and index internals are not listed.
 */
import { regclassType } from '../catalog/regclass.ts';
import { defineScalar, defineTable, stable } from '../functions/define.ts';
import { boolType, oidType, textType } from '../types/builtin.ts';
import { arrayOf } from '../types/registry.ts';
import { defineCatalogTable, defineCatalogView } from './define.ts';

defineCatalogTable('pg_amop', 2602, {
  columns: `oid:oid amopfamily:oid amoplefttype:oid amoprighttype:oid amopstrategy:int2
    amoppurpose:char amopopr:oid amopmethod:oid amopsortfamily:oid`,
});
defineCatalogTable('pg_amproc', 2603, {
  columns: `oid:oid amprocfamily:oid amproclefttype:oid amprocrighttype:oid amprocnum:int2
    amproc:regproc`,
});
defineCatalogTable('pg_cast', 2605, {
  columns: 'oid:oid castsource:oid casttarget:oid castfunc:oid castcontext:char castmethod:char',
});
defineCatalogTable('pg_conversion', 2607, {
  columns: `oid:oid conname connamespace:oid conowner:oid conforencoding:int4 contoencoding:int4
    conproc:regproc condefault:bool`,
});
defineCatalogTable('pg_event_trigger', 3466, {
  columns: 'oid:oid evtname evtevent evtowner:oid evtfoid:oid evtenabled:char evttags:_text',
});
defineCatalogTable('pg_foreign_data_wrapper', 2328, {
  columns: `oid:oid fdwname fdwowner:oid fdwhandler:oid fdwvalidator:oid fdwacl:_aclitem
    fdwoptions:_text`,
});
defineCatalogTable('pg_foreign_server', 1417, {
  columns: `oid:oid srvname srvowner:oid srvfdw:oid srvtype:text srvversion:text srvacl:_aclitem
    srvoptions:_text`,
});
defineCatalogTable('pg_foreign_table', 3118, {
  columns: 'ftrelid:oid ftserver:oid ftoptions:_text',
});
defineCatalogTable('pg_inherits', 2611, {
  columns: 'inhrelid:oid inhparent:oid inhseqno:int4 inhdetachpending:bool',
});
defineCatalogTable('pg_largeobject_metadata', 2995, {
  columns: 'oid:oid lomowner:oid lomacl:_aclitem',
});
defineCatalogTable('pg_opfamily', 2753, {
  columns: 'oid:oid opfmethod:oid opfname opfnamespace:oid opfowner:oid',
});
defineCatalogTable('pg_parameter_acl', 6243, { columns: 'oid:oid parname:text paracl:_aclitem' });
defineCatalogTable('pg_partitioned_table', 3350, {
  columns: `partrelid:oid partstrat:char partnatts:int2 partdefid:oid partattrs:int2vector
    partclass:oidvector partcollation:oidvector partexprs:pg_node_tree`,
});
defineCatalogView('pg_policies', {
  columns: `schemaname tablename policyname permissive:text roles:_name cmd:text qual:text
    with_check:text`,
});
defineCatalogTable('pg_policy', 3256, {
  columns: `oid:oid polname polrelid:oid polcmd:char polpermissive:bool polroles:_oid
    polqual:pg_node_tree polwithcheck:pg_node_tree`,
});
defineCatalogTable('pg_publication', 6104, {
  columns: `oid:oid pubname pubowner:oid puballtables:bool pubinsert:bool pubupdate:bool
    pubdelete:bool pubtruncate:bool pubviaroot:bool`,
});
defineCatalogTable('pg_publication_namespace', 6237, {
  columns: 'oid:oid pnpubid:oid pnnspid:oid',
});
defineCatalogTable('pg_publication_rel', 6106, {
  columns: 'oid:oid prpubid:oid prrelid:oid prqual:pg_node_tree prattrs:int2vector',
});
defineCatalogTable('pg_seclabel', 3596, {
  columns: 'objoid:oid classoid:oid objsubid:int4 provider:text label:text',
});
defineCatalogView('pg_seclabels', {
  columns: `objoid:oid classoid:oid objsubid:int4 objtype:text objnamespace:oid objname:text
    provider:text label:text`,
});
defineCatalogTable('pg_shseclabel', 3592, {
  columns: 'objoid:oid classoid:oid provider:text label:text',
});
defineCatalogTable('pg_statistic_ext', 3381, {
  columns: `oid:oid stxrelid:oid stxname stxnamespace:oid stxowner:oid stxstattarget:int4
    stxkeys:int2vector stxkind:_char stxexprs:pg_node_tree`,
});
defineCatalogTable('pg_subscription', 6100, {
  columns: `oid:oid subdbid:oid subskiplsn:text subname subowner:oid subenabled:bool
    subbinary:bool substream:bool subtwophasestate:char subdisableonerr:bool
    subconninfo:text subslotname subsynccommit:text subpublications:_text`,
});
defineCatalogTable('pg_transform', 3576, {
  columns: 'oid:oid trftype:oid trflang:oid trffromsql:regproc trftosql:regproc',
});
defineCatalogTable('pg_trigger', 2620, {
  columns: `oid:oid tgrelid:oid tgparentid:oid tgname tgfoid:oid tgtype:int2 tgenabled:char
    tgisinternal:bool tgconstrrelid:oid tgconstrindid:oid tgconstraint:oid
    tgdeferrable:bool tginitdeferred:bool tgnargs:int2 tgattr:int2vector tgargs:bytea
    tgqual:pg_node_tree tgoldtable tgnewtable`,
});
defineCatalogTable('pg_ts_dict', 3600, {
  columns: 'oid:oid dictname dictnamespace:oid dictowner:oid dicttemplate:oid dictinitoption:text',
});
defineCatalogTable('pg_ts_parser', 3601, {
  columns: `oid:oid prsname prsnamespace:oid prsstart:regproc prstoken:regproc prsend:regproc
    prsheadline:regproc prslextype:regproc`,
});
defineCatalogTable('pg_ts_template', 3764, {
  columns: 'oid:oid tmplname tmplnamespace:oid tmplinit:regproc tmpllexize:regproc',
});
defineCatalogTable('pg_user_mapping', 1418, {
  columns: 'oid:oid umuser:oid umserver:oid umoptions:_text',
});
defineCatalogView('pg_user_mappings', {
  columns: 'umid:oid srvid:oid srvname umuser:oid usename umoptions:_text',
});

for (const name of [
  'triggerdef',
  'ruledef',
  'partkeydef',
  'statisticsobjdef',
  'statisticsobjdef_columns',
]) {
  defineScalar(`pg_get_${name}`, [oidType], textType, () => null, stable);
}
for (const name of ['triggerdef', 'ruledef']) {
  defineScalar(`pg_get_${name}`, [oidType, boolType], textType, () => null, stable);
}
for (const kind of [
  'conversion',
  'opfamily',
  'statistics_obj',
  'ts_config',
  'ts_dict',
  'ts_parser',
  'ts_template',
]) {
  defineScalar(`pg_${kind}_is_visible`, [oidType], boolType, () => null, stable);
}
defineScalar('pg_relation_is_publishable', [regclassType], boolType, () => false, stable);
defineTable('pg_partition_ancestors', [regclassType], { relid: regclassType }, () => [], stable);

defineTable(
  'pg_options_to_table',
  [arrayOf(textType)],
  { option_name: textType, option_value: textType },
  (_, options) =>
    options.elements.map((option) => {
      const [name, ...value] = String(option).split('=');
      return [name, value.length > 0 ? value.join('=') : null];
    }),
  stable,
);
