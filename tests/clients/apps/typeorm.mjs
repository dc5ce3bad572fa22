// A band's tours on TypeORM, which compares the catalog with its entities.
import { DataSource, EntitySchema, ILike } from 'typeorm';
import { url, step, eq, fails, run } from './helper.mjs';

const tourSchema = (extra) =>
  new EntitySchema({
    name: 'tour',
    columns: {
      id: { type: 'uuid', primary: true, generated: 'uuid' },
      name: { type: 'varchar', length: 60, unique: true, comment: 'As on the posters' },
      state: { type: 'enum', enum: ['planned', 'over'], default: 'planned' },
      made: { type: 'timestamptz', createDate: true },
      ...extra,
    },
    relations: {
      shows: { type: 'one-to-many', target: 'show', inverseSide: 'tour', cascade: true },
    },
  });
const show = new EntitySchema({
  name: 'show',
  columns: {
    id: { type: 'int', primary: true, generated: true },
    town: { type: 'text' },
    takings: { type: 'numeric', precision: 8, scale: 2, default: 0 },
    rider: { type: 'jsonb', nullable: true },
  },
  relations: { tour: { type: 'many-to-one', target: 'tour', onDelete: 'CASCADE' } },
  indices: [{ columns: ['town'] }],
  checks: [{ expression: 'takings >= 0' }],
});
const open = (extra) =>
  new DataSource({
    type: 'postgres',
    url,
    uuidExtension: 'pgcrypto',
    installExtensions: false,
    entities: [tourSchema(extra), show],
    synchronize: true,
  }).initialize();
const pendingChanges = async () =>
  (await source.driver.createSchemaBuilder().log()).upQueries.map(({ query }) => query);
let source;

step('synchronize, and find nothing more to change', async () => {
  source = await open();
  eq(await pendingChanges(), []);
});
step('save a graph and load it with pagination', async () => {
  const tours = source.getRepository('tour');
  await tours.save({
    name: 'Spring',
    shows: [
      { town: 'Bath', takings: 10.5 },
      { town: 'York', rider: { tea: 2 } },
    ],
  });
  const [[found], count] = await tours.findAndCount({
    where: { name: ILike('spr%') },
    relations: { shows: true },
    take: 5,
  });
  eq(
    [count, found.state, found.shows.map((one) => one.takings).toSorted()],
    [1, 'planned', ['0.00', '10.50']],
  );
});
step('upsert, lock and fail', async () => {
  await source
    .getRepository('tour')
    .upsert(
      { name: 'Spring', state: 'over' },
      { conflictPaths: ['name'], skipUpdateIfNoValuesChanged: true },
    );
  await source.transaction('SERIALIZABLE', async (manager) => {
    eq(
      (
        await manager.findOne('tour', {
          where: { name: 'Spring' },
          lock: { mode: 'pessimistic_write' },
        })
      ).state,
      'over',
    );
  });
  await fails('23514', source.getRepository('show').update({ town: 'Bath' }, { takings: -1 }));
});
step('add a column by synchronizing', async () => {
  await source.destroy();
  source = await open({ crew: { type: 'text', array: true, default: [] } });
  eq([await pendingChanges(), (await source.getRepository('tour').find())[0].crew], [[], []]);
});
step('drop everything', async () => {
  await source.dropDatabase();
  await fails('42P01', source.query('TABLE tour'));
});
await run(() => source?.destroy());
