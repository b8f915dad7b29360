using System.Linq;
using Migrator;

public static class Adapter
{
    public static Mine New(Context ctx) => new(ctx.Time, ctx.Random);

    public static Mine ScenarioEveryOre(Context ctx)
    {
        var game = ctx.Game as Mine ?? New(ctx);
        foreach (var ore in Mine.AllOres) game.Dig(ore);
        return game;
    }

    public static void Save(Mine game, Context ctx) => game.Save(ctx.Dir);

    public static Mine Load(Context ctx) => New(ctx).Load(ctx.Dir);

    public static void Resume(Mine game) => game.ComeBack();

    public static object Observe(Mine game) =>
        new { ids = new { ores = game.Ores, medals = game.Medals }, balances = new { coins = game.Coins } };

    public static object Catalog() => new
    {
        ores = Mine.AllOres,
        medals = Mine.AllOres.ToDictionary(ore => "first_" + ore, _ => new { coins = Mine.Prize }),
    };
}
