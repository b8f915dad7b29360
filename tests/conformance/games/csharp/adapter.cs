using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Threading.Tasks;
using Migrator;

static class Adapter
{
    public const int NOT_A_FUNCTION = 1;
    static readonly double Early = Pinned.Random.NextDouble();
    static int visits;
    static byte[] hoarded;
// at import

    public static object Echo(object value) => value;
    public static object[] Pair(object first, object second) => [first, second];
    public static object Context(Context ctx) => new { dir = ctx.Dir, seed = ctx.Seed, revision = ctx.Revision };

    public static Mine New() => new(5);
    public static object Observe(object game) => game;
    public static Receipt Receipt() => new(50);
    public static async Task Idle() => await Task.Yield();

    public static async ValueTask<Mine> NextGame(Mine game)
    {
        await Task.Yield();
        return new(game.coins + 1);
    }

    public static Mine PlayOn(Context ctx)
    {
        var game = ctx.Game as Mine ?? new(0);
        game.coins++;
        return game;
    }

    public static object Now() => (Pinned.Time.GetUtcNow().ToUnixTimeSeconds(), Pinned.Time.GetLocalNow().Hour);
    public static void Wait(double value, Context ctx) => ctx.Advance(value);
    public static object Roll() => (Pinned.Random.Next(), Pinned.Random.NextInt64(), Pinned.Random.GetHexString(16));
    public static double RolledAtImport() => Early;

    public static void Store(string value, Context ctx) => File.WriteAllText(ctx.Dir + "/slot", value);
    public static string Stored(Context ctx) => File.Exists(ctx.Dir + "/slot") ? File.ReadAllText(ctx.Dir + "/slot") : "";
    public static int Count() => ++visits;
    public static void Say(string value) => Console.WriteLine(value);

    public static int Flood()
    {
        for (var line = 0; line < 1500; line++) Console.WriteLine(new string('x', 1000) + "\n{\"value\":1}");
        return 2;
    }

    public static void FailInGame(string value) => Rules.Fail(value);
    public static int FailInAdapter() => new Dictionary<string, int>()["absent"];
    public static int Recurse() => 1 + Recurse();

    public static object Cycle()
    {
        Dictionary<string, object> hero = [];
        hero["pet"] = new { owner = hero };
        return new { hero };
    }

    public static object Nest(int value) => value > 0 ? new[] { Nest(value - 1) } : 0;
    public static string TextOf(int value) => new('x', value);

    public static void Hoard()
    {
        Array.Fill(hoarded = new byte[200 << 20], (byte)1);
        Hang();
    }

    public static void Hang() { while (true) { } }
    public static void Leave() => Environment.Exit(0);
    public static void Crash() => Process.GetCurrentProcess().Kill();
}
