/** Registers PostgreSQL's catalogs, `information_schema` and their functions. */
import './absent.ts';
import './class-catalogs.ts';
import './constraint-catalogs.ts';
import './extensions.ts';
import './functions.ts';
import './privileges.ts';
import './role-catalogs.ts';
import './server-catalogs.ts';
import './sizes.ts';
import './standard-columns.ts';
import './standard-constraints.ts';
import './standard-privileges.ts';
import './standard-routines.ts';
import './statistics-views.ts';
import './summary-views.ts';
import './time-zones.ts';
import './type-catalogs.ts';
