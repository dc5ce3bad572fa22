// A harbour's moorings on Sequelize.
import { DataTypes, Op, Sequelize } from 'sequelize';
import { url, step, eq, fails, run } from './helper.mjs';

const db = new Sequelize(url, { logging: false });
const Pier = db.define(
  'pier',
  { name: { type: DataTypes.STRING(30), allowNull: false } },
  { indexes: [{ unique: true, fields: ['name'] }] },
);
const Boat = db.define('boat', {
  name: { type: DataTypes.TEXT, comment: 'On the hull' },
  metres: { type: DataTypes.DECIMAL(4, 1), defaultValue: 5 },
  flags: DataTypes.ARRAY(DataTypes.TEXT),
  papers: DataTypes.JSONB,
});
Pier.hasMany(Boat);
Boat.belongsTo(Pier);

step('sync, then sync again with alter', async () => {
  await db.sync();
  await db.sync({ alter: true });
  const introspection = db.getQueryInterface();
  eq(
    (await introspection.showIndex('piers')).map(({ name }) => name),
    ['piers_name', 'piers_pkey'],
  );
  const { name, id } = await introspection.describeTable('boats');
  eq([name.type, name.comment, id.primaryKey], ['TEXT', 'On the hull', true]);
});
step('create with children, and query through the join', async () => {
  await Pier.create(
    {
      name: 'east',
      boats: [
        { name: 'Wren', flags: ['no'], papers: { port: { code: 'OSL' } } },
        { name: 'Tern', metres: 12 },
      ],
    },
    { include: Boat },
  );
  const [pier] = await Pier.findAll({
    include: {
      model: Boat,
      where: { 'papers.port.code': 'OSL', flags: { [Op.contains]: ['no'] } },
    },
    limit: 1,
  });
  eq(
    pier.boats.map((boat) => [boat.name, boat.metres]),
    [['Wren', '5.0']],
  );
  eq(await Boat.sum('metres'), 17);
});
step('upsert and increment in a transaction', async () => {
  await db.transaction(async (transaction) => {
    await Pier.upsert({ id: 1, name: 'west' }, { transaction });
    await (
      await Boat.findOne({ where: { name: 'Wren' }, lock: true, transaction })
    ).increment('metres', { transaction });
  });
  eq([(await Pier.findByPk(1)).name, await Boat.min('metres')], ['west', 6]);
});
step('errors are recognised', async () => {
  const twin = await Pier.create({ name: 'west' }).catch((error) => error);
  eq([twin.name, twin.fields], ['SequelizeUniqueConstraintError', { name: 'west' }]);
  await fails('23503', Boat.create({ pierId: 99 }));
});
step('drop', async () => {
  await db.drop();
  eq(await db.getQueryInterface().showAllTables(), []);
});
await run(() => db.close());
