import type { Timestamp } from '../../txn/api.ts';
import type { SearchPath } from '../access/search-path.ts';
import type {
  DatabaseDescriptor,
  ForeignKeyDescriptor,
  RelationDescriptor,
  SchemaDescriptor,
  TableDescriptor,
  TableStatistics,
} from './descriptors.ts';

export interface QualifiedName {
  readonly schema?: string;
  readonly name: string;
  readonly location?: number;
}

/** One database's newest committed catalog, under a transaction's own changes. Never blocks. */
export interface Catalog {
  readonly database: DatabaseDescriptor;
  /** Differs whenever the content does, across all databases and transactions. Plans keep it. */
  readonly version: number;
  /** When the newest committed change was made. */
  readonly changedAt: Timestamp;
  schema(id: number): SchemaDescriptor;
  findSchema(name: string): SchemaDescriptor | undefined;
  table(id: number): TableDescriptor;
  findRelation(name: QualifiedName, searchPath: SearchPath): RelationDescriptor | undefined;
  /** The foreign keys whose parent is this table. */
  referencesTo(tableId: number): readonly ForeignKeyDescriptor[];
  statistics(tableId: number): TableStatistics | undefined;
}
